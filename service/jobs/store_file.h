// Creates the job store's file, and checks it before a daemon relies on it.

#pragma once

#include <cstdint>
#include <filesystem>

#include "absl/status/statusor.h"
#include "service/jobs/database.h"

namespace quern::service {

// A larger store is checked but for the pages that hold only items' bytes. Those are over 99.8% of
// it, and their checksums find damage when they are read.
inline constexpr uint64_t kMaxFullyCheckedBytes = uint64_t{256} << 20;

inline std::filesystem::path StorePath(const std::filesystem::path& folder) {
  return folder / "jobs.sqlite";
}

// One of the files that SQLite keeps beside a database: "-wal" or "-shm".
inline std::filesystem::path Companion(std::filesystem::path database, const char* suffix) {
  return database += suffix;
}

// Opens the folder's store and migrates it, or creates one if there is none. One that is damaged
// gives DATA_LOSS. That and one that is newer or not Quern's are left as they are.
absl::StatusOr<Database> OpenStore(const std::filesystem::path& folder,
                                   uint64_t max_fully_checked_bytes = kMaxFullyCheckedBytes);

// Makes a store beside the folder's own, and lets `fill` write to it. Then `before_replacing` runs,
// and the new store takes the place of any old one in a single step.
absl::Status ReplaceStore(const std::filesystem::path& folder,
                          absl::FunctionRef<absl::Status(Database&)> fill,
                          absl::FunctionRef<absl::Status()> before_replacing);

}  // namespace quern::service
