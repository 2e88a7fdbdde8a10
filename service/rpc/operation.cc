#include "service/rpc/operation.h"

#include "service/jobs/job_items.h"

namespace quern::service {

Operation Summarise(const JobRecord& job) {
  Operation operation;
  operation.set_name(job.name);
  operation.set_done(job.done());
  operation.mutable_metadata()->PackFrom(job.metadata);
  if (job.error.code() != 0) *operation.mutable_error() = job.error;
  return operation;
}

absl::Status Describe(JobStore& store, const JobRecord& job, Operation& operation) {
  operation = Summarise(job);
  if (job.metadata.state() != v1::JOB_STATE_SUCCEEDED) return absl::OkStatus();
  return ReadMessage(store, job.id, ResponseKey(), *operation.mutable_response());
}

}  // namespace quern::service
