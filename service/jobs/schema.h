// The job store's tables, and the migrations from those of earlier releases.

#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "service/jobs/database.h"

namespace quern::service {

inline constexpr int64_t kApplicationId = 0x5155524E;  // "QURN"
inline constexpr int64_t kSchemaVersion = 2;
inline constexpr int64_t kPageBytes = 4096;

// What the column crc32c holds, in a row of jobs and in a row of items that has a job.
inline constexpr std::string_view kJobChecksum =
    "checksum(id, name, owner, request_id, state, end_time, metadata, error, work_digest)";
inline constexpr std::string_view kItemChecksum = "checksum(id, job, key, size)";

// Fails for the version of a newer release.
absl::Status CheckSchemaVersion(int64_t version);

// Brings the database to kSchemaVersion, and sets the connection up for it.
absl::Status Migrate(Database& database);

}  // namespace quern::service
