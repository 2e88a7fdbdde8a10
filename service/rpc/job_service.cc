#include <thread>

#include "absl/synchronization/notification.h"
#include "quern/v1/jobs.grpc.pb.h"
#include "service/protos.h"
#include "service/rpc/job_submission.h"
#include "service/rpc/operation.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

constexpr absl::Duration kProgressInterval = absl::Milliseconds(100);

absl::Status Watch(Call& call, const std::string& name, grpc::ServerWriter<Operation>& writer) {
  ASSIGN_OR_RETURN(JobQueue * jobs, call.jobs());
  std::string last_sent;
  for (absl::Time next = absl::InfinitePast();; next = absl::Now() + kProgressInterval) {
    ASSIGN_OR_RETURN(const JobRecord job, jobs->Get(call.caller(), name, next));
    Operation operation;
    RETURN_IF_ERROR(Describe(call.caller(), jobs->store(), job, operation));
    // Clients take the last message for the outcome.
    if (operation.done() && operation.result_case() == Operation::RESULT_NOT_SET) {
      return WithReason(absl::PermissionDeniedError(
                            "the job has succeeded, and only its owner may read its result"),
                        "NOT_OWNER");
    }
    if (std::exchange(last_sent, operation.metadata().value()) != operation.metadata().value()) {
      writer.Write(operation);
    }
    if (job.done()) return absl::OkStatus();
    RETURN_IF_ERROR(call.runtime().is_draining() ? ShuttingDown() : call.ShouldStop());
  }
}

// The run has a thread of its own, so a caller that stops reading cannot hold up a device.
absl::Status ExecuteAndReport(Call& call, Run& run,
                              grpc::ServerWriter<v1::RunWithProgressResponse>& writer) {
  absl::Status status;
  absl::Notification ended;
  const std::jthread runner([&] {
    const CrashRecord::Scope scope(CrashRecord::Scope::kNoJob);
    status = CatchExceptions([&] { return run.Execute([&] { return call.ShouldStop(); }); });
    ended.Notify();
  });
  while (!ended.WaitForNotificationWithTimeout(kProgressInterval)) {
    v1::RunWithProgressResponse message;
    *message.mutable_progress() = ProgressOf(run.report());
    writer.Write(message);
  }
  return status;
}

absl::Status RunAndReport(Call& call, const v1::Work& work,
                          grpc::ServerWriter<v1::RunWithProgressResponse>& writer) {
  ASSIGN_OR_RETURN(const Runtime::Order order, call.runtime().TakeOrder(work));
  const std::unique_ptr<Message> response(order.workload.empty_response->New());
  RETURN_IF_ERROR(call.Compute(order, *response,
                               [&](Run& run) { return ExecuteAndReport(call, run, writer); }));
  v1::RunWithProgressResponse last;
  last.mutable_response()->PackFrom(*response);
  writer.Write(last);
  return absl::OkStatus();
}

class JobService final : public v1::JobService::Service {
 public:
  explicit JobService(Daemon daemon) : daemon_(daemon) {}

  grpc::Status SubmitJob(grpc::ServerContext* context, const v1::SubmitJobRequest* request,
                         Operation* response) override {
    return Call::Serve(daemon_, context, "JobService/SubmitJob", [&](Call& call) -> absl::Status {
      ASSIGN_OR_RETURN(JobQueue * jobs, call.jobs());
      ASSIGN_OR_RETURN(const JobRecord job, service::SubmitJob(call, *jobs, *request));
      return Describe(call.caller(), jobs->store(), job, *response);
    });
  }

  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<Operation>* writer) override {
    return Call::Serve(daemon_, context, "JobService/WatchJob",
                       [&](Call& call) { return Watch(call, request->name(), *writer); });
  }

  grpc::Status RunWithProgress(grpc::ServerContext* context,
                               const v1::RunWithProgressRequest* request,
                               grpc::ServerWriter<v1::RunWithProgressResponse>* writer) override {
    return Call::Serve(daemon_, context, "JobService/RunWithProgress",
                       [&](Call& call) { return RunAndReport(call, request->work(), *writer); });
  }

 private:
  Daemon daemon_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeJobService(Daemon daemon) {
  return std::make_unique<JobService>(daemon);
}

}  // namespace quern::service
