#pragma once

#include "absl/status/status.h"
#include "service/jobs/database.h"

namespace quern::service {

// Creates the job store's tables, or migrates those of an earlier release. Refuses a database that
// is newer or not Quern's, and leaves it untouched.
absl::Status PrepareSchema(Database& database);

}  // namespace quern::service
