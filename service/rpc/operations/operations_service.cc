#include "service/rpc/operations/operations_service.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "google/longrunning/operations.grpc.pb.h"
#include "service/common_messages.h"
#include "service/rpc/operations/job_filter.h"
#include "service/rpc/operations/operation_messages.h"

namespace quern::service {
namespace {

namespace longrunning = google::longrunning;
using google::protobuf::Empty;

absl::Status List(Call& call, JobQueue& jobs, const longrunning::ListOperationsRequest& request,
                  longrunning::ListOperationsResponse& response) {
  constexpr int kDefaultPageSize = 50;
  constexpr int kMaxPageSize = 1000;
  if (!request.name().empty() && request.name() != "operations") {
    return InvalidInput("request", "its name must be empty or \"operations\"");
  }
  if (request.page_size() < 0) return InvalidInput("request", "its page_size is negative");
  ASSIGN_OR_RETURN(JobStore::Filter filter, ParseFilter(call.caller(), request.filter()));
  // The token is the id of the last job sent, so that jobs which come and go shift no page.
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &filter.below_id)) {
    return InvalidInput("page token", "it is not from an earlier page");
  }
  const size_t page_size =
      request.page_size() == 0 ? kDefaultPageSize : std::min(request.page_size(), kMaxPageSize);
  ASSIGN_OR_RETURN(std::vector<JobRecord> page, jobs.List(filter, page_size + 1));
  if (page.size() > page_size) {
    page.pop_back();
    response.set_next_page_token(absl::StrCat(page.back().id));
  }
  for (const JobRecord& job : page)
    *response.add_operations() = ToProtoWithoutResponse(call.caller(), job);
  return absl::OkStatus();
}

absl::Status Wait(Call& call, JobQueue& jobs, const std::string& name, absl::Duration timeout,
                  Operation& operation) {
  constexpr absl::Duration kStep = absl::Milliseconds(50);
  const absl::Time end = std::min(absl::Now() + timeout, call.deadline() - kStep);
  while (true) {
    ASSIGN_OR_RETURN(const JobRecord job,
                     jobs.Get(call.caller(), name, std::min(end, absl::Now() + kStep)));
    if (job.done() || absl::Now() >= end || call.runtime().is_draining()) {
      return ToProto(call.caller(), jobs.store(), job, operation);
    }
    RETURN_IF_ERROR(call.ShouldStop());
  }
}

class OperationsService final : public longrunning::Operations::Service {
 public:
  explicit OperationsService(Daemon daemon) : daemon_(daemon) {}

  grpc::Status ListOperations(grpc::ServerContext* context,
                              const longrunning::ListOperationsRequest* request,
                              longrunning::ListOperationsResponse* response) override {
    return Serve(context, "Operations/ListOperations",
                 [&](Call& call, JobQueue& jobs) { return List(call, jobs, *request, *response); });
  }

  grpc::Status GetOperation(grpc::ServerContext* context,
                            const longrunning::GetOperationRequest* request,
                            Operation* response) override {
    return Serve(context, "Operations/GetOperation", [&](Call& call, JobQueue& jobs) {
      return Wait(call, jobs, request->name(), -absl::InfiniteDuration(), *response);
    });
  }

  grpc::Status WaitOperation(grpc::ServerContext* context,
                             const longrunning::WaitOperationRequest* request,
                             Operation* response) override {
    return Serve(context, "Operations/WaitOperation", [&](Call& call, JobQueue& jobs) {
      const absl::Duration timeout =
          request->has_timeout() ? FromProto(request->timeout()) : absl::InfiniteDuration();
      return Wait(call, jobs, request->name(), timeout, *response);
    });
  }

  grpc::Status CancelOperation(grpc::ServerContext* context,
                               const longrunning::CancelOperationRequest* request,
                               Empty* /*response*/) override {
    return Serve(context, "Operations/CancelOperation", [&](Call& call, JobQueue& jobs) {
      return jobs.Cancel(call.caller(), request->name());
    });
  }

  grpc::Status DeleteOperation(grpc::ServerContext* context,
                               const longrunning::DeleteOperationRequest* request,
                               Empty* /*response*/) override {
    return Serve(context, "Operations/DeleteOperation", [&](Call& call, JobQueue& jobs) {
      return jobs.Delete(call.caller(), request->name());
    });
  }

 private:
  grpc::Status Serve(grpc::ServerContext* context, std::string_view method,
                     absl::FunctionRef<absl::Status(Call&, JobQueue&)> handler) {
    return Call::Serve(daemon_, context, method, [&](Call& call) -> absl::Status {
      ASSIGN_OR_RETURN(JobQueue * jobs, call.jobs());
      return handler(call, *jobs);
    });
  }

  Daemon daemon_;
};

}  // namespace

NamedService MakeOperationsService(Daemon daemon) {
  return {longrunning::Operations::service_full_name(),
          std::make_unique<OperationsService>(daemon)};
}

}  // namespace quern::service
