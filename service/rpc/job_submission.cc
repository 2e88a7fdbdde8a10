#include "service/rpc/job_submission.h"

#include "service/jobs/job_items.h"
#include "service/jobs/work_digest.h"
#include "service/log.h"
#include "service/protos.h"

namespace quern::service {
namespace {

constexpr size_t kMaxRequestIdBytes = 128;

// Fails as the job would on starting. What was read is dropped, since the job may wait for days.
absl::StatusOr<v1::JobMetadata> Vet(Call& call, const Runtime::Order& order) {
  RETURN_IF_ERROR(call.CheckPriority(order.wishes.priority));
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

absl::StatusOr<std::optional<JobRecord>> FindEarlier(const Caller& caller, JobStore& store,
                                                     const std::string& request_id) {
  ASSIGN_OR_RETURN(std::optional<JobRecord> own,
                   store.FindByRequestId(caller.identity, request_id));
  if (own || !caller.owns_unowned_jobs) return own;
  // The caller may have submitted it before local users had identities, when jobs had no digests.
  ASSIGN_OR_RETURN(std::optional<JobRecord> unowned, store.FindByRequestId("", request_id));
  return unowned && unowned->work_digest.empty() ? unowned : std::nullopt;
}

absl::StatusOr<bool> IsSameWork(Call& call, const Runtime::Order& order, const JobRecord& earlier) {
  if (earlier.is_damaged) return DamagedRecord();
  // Schema version 1 kept no more than this.
  if (earlier.work_digest.empty()) return earlier.metadata.workload() == order.workload.name;
  const WorkDigest digest(order.request);
  if (digest.MatchesAsSent(earlier.work_digest)) return true;
  if (!WorkDigest::HasInputs(earlier.work_digest)) return false;

  // Reading the request fetches its handles. The earlier one was valid.
  const absl::Status status =
      call.OnHost([&] { return order.workload.read(order.request, call).status(); });
  if (absl::IsInvalidArgument(status)) return false;
  RETURN_IF_ERROR(status);
  WorkDigest::InputChecksums inputs;
  for (const auto& [handle, input] : call.inputs()) {
    ASSIGN_OR_RETURN(inputs[handle], WorkDigest::ChecksumsOf(*input.collection, input.data));
  }
  return digest.MatchesByContent(earlier.work_digest, inputs);
}

absl::StatusOr<JobRecord> Repeat(Call& call, const Runtime::Order& order, JobRecord earlier) {
  ASSIGN_OR_RETURN(const bool is_same, IsSameWork(call, order, earlier));
  if (is_same) return earlier;
  return WithReason(
      absl::AlreadyExistsError(absl::StrCat(
          "the request id ", Quote(earlier.metadata.request_id()), " is that of ", earlier.name,
          ", whose work is different; choose another, or delete that job")),
      "REQUEST_ID_REUSED");
}

}  // namespace

absl::StatusOr<JobRecord> SubmitJob(Call& call, JobQueue& jobs,
                                    const v1::SubmitJobRequest& request) {
  if (request.request_id().size() > kMaxRequestIdBytes) {
    return InvalidInput("request",
                        absl::StrCat("its request_id may have ", kMaxRequestIdBytes, " bytes"));
  }
  ASSIGN_OR_RETURN(const Runtime::Order order, call.runtime().TakeOrder(request.work()));
  ASSIGN_OR_RETURN(std::optional<JobRecord> earlier,
                   FindEarlier(call.caller(), jobs.store(), request.request_id()));
  if (earlier) return Repeat(call, order, *std::move(earlier));

  JobRecord job{.name = "operations/" + RandomName(), .owner = call.identity()};
  RETURN_IF_ERROR(call.OnHost([&]() -> absl::Status {
    ASSIGN_OR_RETURN(job.metadata, Vet(call, order));
    return absl::OkStatus();
  }));
  job.metadata.set_request_id(request.request_id());
  const auto should_stop = [&] { return call.ShouldStop(); };
  JobStore::Draft draft(jobs.store(), job.owner, JobStore::Draft::Kind::kNewJob);
  RETURN_IF_ERROR(WriteMessage(draft, RequestKey(), request.work(), should_stop));
  WorkDigest::InputChecksums inputs;
  for (const auto& [handle, input] : call.inputs()) {
    RETURN_IF_ERROR(WriteData(draft, InputKey(handle), *input.collection, input.data, should_stop));
    inputs[handle] = draft.ChecksumsOf(InputKey(handle));
  }
  if (!request.request_id().empty()) job.work_digest = WorkDigest(order.request).ToStore(inputs);

  ASSIGN_OR_RETURN(JobRecord added, jobs.Add(job, draft));
  // Another call with the same request id came first.
  if (added.name != job.name) return Repeat(call, order, std::move(added));
  Log(LogSeverity::kInfo, "job submitted",
      {{"job", job.name},
       {"request_id", call.request_id()},
       {"identity", job.owner},
       {"workload", job.metadata.workload()}});
  return added;
}

}  // namespace quern::service
