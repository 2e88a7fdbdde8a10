#pragma once

#include "absl/status/statusor.h"
#include "service/rpc/call.h"

namespace quern::service {

// Checks the work and stores it as a new job, or returns the job that has its request id already.
absl::StatusOr<JobRecord> SubmitJob(Call& call, JobQueue& jobs,
                                    const v1::SubmitJobRequest& request);

}  // namespace quern::service
