#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "google/longrunning/operations.grpc.pb.h"
#include "service/protos.h"
#include "service/rpc/operation.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

namespace longrunning = google::longrunning;
using google::protobuf::Empty;

absl::StatusOr<JobStore::Filter> ParseFilter(std::string_view text) {
  const std::string plain = absl::StrReplaceAll(
      absl::AsciiStrToUpper(text), {{" ", ""}, {"\"", ""}, {"METADATA.", ""}, {"JOB_STATE_", ""}});
  if (plain.empty()) return JobStore::Filter();
  if (plain == "DONE=TRUE") return JobStore::Filter{.least_state = v1::JOB_STATE_SUCCEEDED};
  if (plain == "DONE=FALSE") return JobStore::Filter{.greatest_state = v1::JOB_STATE_RUNNING};
  std::string_view name = plain;
  if (v1::JobState state{}; absl::ConsumePrefix(&name, "STATE=") &&
                            v1::JobState_Parse(absl::StrCat("JOB_STATE_", name), &state)) {
    return JobStore::Filter{state, state};
  }
  return InvalidInput("filter", absl::StrCat(Quote(text),
                                             " is not \"done = true\", \"done = false\" "
                                             "or such as \"state = RUNNING\""));
}

absl::Status List(Call& call, JobQueue& jobs, const longrunning::ListOperationsRequest& request,
                  longrunning::ListOperationsResponse& response) {
  constexpr int kDefaultPageSize = 50;
  constexpr int kMaxPageSize = 1000;
  if (!request.name().empty() && request.name() != "operations") {
    return InvalidInput("request", "its name must be empty or \"operations\"");
  }
  if (request.page_size() < 0) return InvalidInput("request", "its page_size is negative");
  ASSIGN_OR_RETURN(JobStore::Filter filter, ParseFilter(request.filter()));
  // The token is the id of the last job sent, so that jobs which come and go shift no page.
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &filter.below_id)) {
    return InvalidInput("page token", "it is not from an earlier page");
  }
  const size_t page_size =
      request.page_size() == 0 ? kDefaultPageSize : std::min(request.page_size(), kMaxPageSize);
  ASSIGN_OR_RETURN(std::vector<JobRecord> page, jobs.List(call.identity(), filter, page_size + 1));
  if (page.size() > page_size) {
    page.pop_back();
    response.set_next_page_token(absl::StrCat(page.back().id));
  }
  for (const JobRecord& job : page) *response.add_operations() = Summarise(job);
  return absl::OkStatus();
}

absl::Status Wait(Call& call, JobQueue& jobs, const std::string& name, absl::Duration timeout,
                  Operation& operation) {
  constexpr absl::Duration kStep = absl::Milliseconds(50);
  const absl::Time end = std::min(absl::Now() + timeout, call.deadline() - kStep);
  while (true) {
    ASSIGN_OR_RETURN(const JobRecord job,
                     jobs.Get(call.identity(), name, std::min(end, absl::Now() + kStep)));
    if (job.done() || absl::Now() >= end || call.runtime().is_draining()) {
      return Describe(jobs.store(), job, operation);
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
    return Serve(context, "Operations/ListOperations", request,
                 [&](Call& call, JobQueue& jobs) { return List(call, jobs, *request, *response); });
  }

  grpc::Status GetOperation(grpc::ServerContext* context,
                            const longrunning::GetOperationRequest* request,
                            Operation* response) override {
    return Serve(context, "Operations/GetOperation", request, [&](Call& call, JobQueue& jobs) {
      return Wait(call, jobs, request->name(), -absl::InfiniteDuration(), *response);
    });
  }

  grpc::Status WaitOperation(grpc::ServerContext* context,
                             const longrunning::WaitOperationRequest* request,
                             Operation* response) override {
    const absl::Duration timeout =
        request->has_timeout() ? FromProto(request->timeout()) : absl::InfiniteDuration();
    return Serve(context, "Operations/WaitOperation", request, [&](Call& call, JobQueue& jobs) {
      return Wait(call, jobs, request->name(), timeout, *response);
    });
  }

  grpc::Status CancelOperation(grpc::ServerContext* context,
                               const longrunning::CancelOperationRequest* request,
                               Empty* /*response*/) override {
    return Serve(context, "Operations/CancelOperation", request, [&](Call& call, JobQueue& jobs) {
      return jobs.Cancel(call.identity(), request->name());
    });
  }

  grpc::Status DeleteOperation(grpc::ServerContext* context,
                               const longrunning::DeleteOperationRequest* request,
                               Empty* /*response*/) override {
    return Serve(context, "Operations/DeleteOperation", request, [&](Call& call, JobQueue& jobs) {
      return jobs.Delete(call.identity(), request->name());
    });
  }

 private:
  grpc::Status Serve(grpc::ServerContext* context, std::string_view method, const Message* request,
                     absl::FunctionRef<absl::Status(Call&, JobQueue&)> handler) {
    return Call::Serve(daemon_, context, method, request, [&](Call& call) -> absl::Status {
      ASSIGN_OR_RETURN(JobQueue * jobs, call.jobs());
      return handler(call, *jobs);
    });
  }

  Daemon daemon_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeOperationsService(Daemon daemon) {
  return std::make_unique<OperationsService>(daemon);
}

}  // namespace quern::service
