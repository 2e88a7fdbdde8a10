#include <thread>

#include "absl/synchronization/notification.h"
#include "quern/v1/jobs.grpc.pb.h"
#include "service/jobs/job_items.h"
#include "service/log.h"
#include "service/protos.h"
#include "service/rpc/operation.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

constexpr absl::Duration kProgressInterval = absl::Milliseconds(100);
constexpr size_t kMaxRequestIdBytes = 128;

// Fails as the job would on starting. What was read is dropped, since the job may wait for days.
absl::StatusOr<v1::JobMetadata> Vet(Call& call, const v1::Work& work) {
  ASSIGN_OR_RETURN(const Runtime::Order order, call.runtime().TakeOrder(work));
  ASSIGN_OR_RETURN(const auto candidates, call.runtime().fleet().Select(order.wishes.device));
  ASSIGN_OR_RETURN(const auto computation, order.workload.read(order.request, call));
  ASSIGN_OR_RETURN(const Placement placement, Place(*computation, candidates));

  v1::JobMetadata metadata;
  metadata.set_workload(order.workload.name);
  metadata.set_state(v1::JOB_STATE_QUEUED);
  metadata.set_requested_device(order.wishes.device);
  metadata.set_priority(order.wishes.priority);
  *metadata.mutable_create_time() = ToProto(absl::Now());
  *metadata.mutable_progress() = ProgressOf({.outline = computation->outline()});
  RETURN_IF_ERROR(computation->Start(placement.seats.front().station->device, {}).status());
  return metadata;
}

absl::StatusOr<JobRecord> Submit(Call& call, JobQueue& jobs, const v1::SubmitJobRequest& request) {
  if (request.request_id().size() > kMaxRequestIdBytes) {
    return InvalidInput("request",
                        absl::StrCat("its request_id may have ", kMaxRequestIdBytes, " bytes"));
  }
  ASSIGN_OR_RETURN(std::optional<JobRecord> earlier,
                   jobs.store().FindByRequestId(call.identity(), request.request_id()));
  if (earlier) return *std::move(earlier);

  JobRecord job{.name = "operations/" + RandomName(), .owner = call.identity()};
  ASSIGN_OR_RETURN(job.metadata, Vet(call, request.work()));
  job.metadata.set_request_id(request.request_id());
  const auto should_stop = [&] { return call.ShouldStop(); };
  JobStore::Draft draft(jobs.store(), /*is_new_job=*/true);
  RETURN_IF_ERROR(WriteMessage(draft, RequestKey(), request.work(), should_stop));
  for (const auto& [handle, input] : call.inputs()) {
    RETURN_IF_ERROR(WriteData(draft, InputKey(handle), *input.collection, input.data, should_stop));
  }
  ASSIGN_OR_RETURN(job, jobs.Add(job, draft));
  Log(LogSeverity::kInfo, "job submitted",
      {{"job", job.name},
       {"request_id", call.request_id()},
       {"identity", job.owner},
       {"workload", job.metadata.workload()}});
  return job;
}

absl::Status Watch(Call& call, const std::string& name, grpc::ServerWriter<Operation>& writer) {
  ASSIGN_OR_RETURN(JobQueue * jobs, call.jobs());
  std::string last_sent;
  for (absl::Time next = absl::InfinitePast();; next = absl::Now() + kProgressInterval) {
    ASSIGN_OR_RETURN(const JobRecord job, jobs->Get(call.identity(), name, next));
    Operation operation;
    RETURN_IF_ERROR(Describe(jobs->store(), job, operation));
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
    return Call::Serve(daemon_, context, "JobService/SubmitJob", request,
                       [&](Call& call) -> absl::Status {
                         ASSIGN_OR_RETURN(JobQueue * jobs, call.jobs());
                         ASSIGN_OR_RETURN(const JobRecord job, Submit(call, *jobs, *request));
                         return Describe(jobs->store(), job, *response);
                       });
  }

  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<Operation>* writer) override {
    return Call::Serve(daemon_, context, "JobService/WatchJob", request,
                       [&](Call& call) { return Watch(call, request->name(), *writer); });
  }

  grpc::Status RunWithProgress(grpc::ServerContext* context,
                               const v1::RunWithProgressRequest* request,
                               grpc::ServerWriter<v1::RunWithProgressResponse>* writer) override {
    return Call::Serve(daemon_, context, "JobService/RunWithProgress", request,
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
