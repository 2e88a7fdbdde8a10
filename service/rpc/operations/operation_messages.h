// Converts a stored job to the google.longrunning.Operation that callers see.

#pragma once

#include "absl/status/statusor.h"
#include "google/longrunning/operations.pb.h"
#include "service/access/caller.h"
#include "service/jobs/job_store.h"

namespace quern::service {

using google::longrunning::Operation;

// Without the response, which may be large. Another's job, as an administrator sees it, also has no
// request id and no message in its error, since those are its owner's data.
Operation ToProtoWithoutResponse(const Caller& caller, const JobRecord& job);

// With the response, for the job's owner. DATA_LOSS if that or the job's record is damaged.
absl::Status ToProto(const Caller& caller, JobStore& store, const JobRecord& job,
                     Operation& operation);

}  // namespace quern::service
