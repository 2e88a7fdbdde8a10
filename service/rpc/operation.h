#pragma once

#include "absl/status/statusor.h"
#include "google/longrunning/operations.pb.h"
#include "service/jobs/job_store.h"

namespace quern::service {

using google::longrunning::Operation;

// Without the response, which may be large.
Operation Summarise(const JobRecord& job);

absl::Status Describe(JobStore& store, const JobRecord& job, Operation& operation);

}  // namespace quern::service
