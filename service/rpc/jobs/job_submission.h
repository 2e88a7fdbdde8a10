// The work of JobService.SubmitJob: checking a job, recognising a repeated one, and storing it.

#pragma once

#include "absl/status/statusor.h"
#include "service/rpc/common/call.h"

namespace quern::service {

// Checks the work and stores it as a new job, or returns the job that has its request id already.
absl::StatusOr<JobRecord> SubmitJob(Call& call, JobQueue& jobs, v1::SubmitJobRequest submission);

}  // namespace quern::service
