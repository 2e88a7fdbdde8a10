#include "service/rpc/jobs/job_service.h"

#include <future>

#include "quern/v1/jobs.grpc.pb.h"
#include "service/common_messages.h"
#include "service/rpc/jobs/job_submission.h"
#include "service/rpc/operations/operation_messages.h"

namespace quern::service {
namespace {

constexpr absl::Duration kProgressInterval = absl::Milliseconds(100);

absl::Status Watch(Call& call, const std::string& name, grpc::ServerWriter<Operation>& writer) {
  ASSIGN_OR_RETURN(JobQueue * jobs, call.jobs());
  std::string last_sent;
  for (absl::Time next = absl::InfinitePast();; next = absl::Now() + kProgressInterval) {
    ASSIGN_OR_RETURN(const JobRecord job, jobs->Get(call.caller(), name, next));
    Operation operation;
    RETURN_IF_ERROR(ToProto(call.caller(), jobs->store(), job, operation));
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
  std::future<absl::Status> outcome = std::async(std::launch::async, [&] {
    const CrashRecord::Scope scope(CrashRecord::Scope::kNoJob);
    return CatchExceptions([&] { return run.Execute([&] { return call.ShouldStop(); }); });
  });
  while (outcome.wait_for(absl::ToChronoMilliseconds(kProgressInterval)) !=
         std::future_status::ready) {
    v1::RunWithProgressResponse message;
    *message.mutable_progress() = ProgressOf(run.report());
    writer.Write(message);
  }
  return outcome.get();
}

absl::Status RunAndReport(Call& call, const v1::Work& work,
                          grpc::ServerWriter<v1::RunWithProgressResponse>& writer) {
  ASSIGN_OR_RETURN(const WorkRequest request, call.runtime().Resolve(work));
  const std::unique_ptr<Message> response(request.method.empty_response->New());
  RETURN_IF_ERROR(call.Compute(request, *response,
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
      // The job outlives the call, and its request may be too large to copy. gRPC has no further
      // use for it.
      auto& submission = const_cast<v1::SubmitJobRequest&>(*request);
      ASSIGN_OR_RETURN(const JobRecord job, service::SubmitJob(call, *jobs, std::move(submission)));
      return ToProto(call.caller(), jobs->store(), job, *response);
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

NamedService MakeJobService(Daemon daemon) {
  return {v1::JobService::service_full_name(), std::make_unique<JobService>(daemon)};
}

}  // namespace quern::service
