// Parses the `filter` of ListOperations, such as `state = RUNNING AND owner = ann`.

#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "service/access/caller.h"
#include "service/jobs/job_store.h"

namespace quern::service {

// Without an owner it selects the caller's own jobs. Only an administrator may name another.
absl::StatusOr<JobStore::Filter> ParseFilter(const Caller& caller, std::string_view text);

}  // namespace quern::service
