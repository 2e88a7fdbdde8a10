// Keeps enough disk space back that jobs can still be ended and deleted on a full disk.

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

#include "absl/status/status.h"

namespace quern::service {

// Keeps a full disk from harming old jobs. New data is refused while there is still some room, and
// in case others take that, a file holds enough for many small changes, such as ending and deleting
// jobs. Not thread-safe.
class DiskReserve {
 public:
  explicit DiskReserve(const std::filesystem::path& folder) : file_(folder / "reserve") {}

  // JOB_STORE_FULL unless the reserve is in place and `bytes` fit comfortably beside it.
  absl::Status CheckRoomFor(size_t bytes);

  // Frees the reserve's space, until CheckRoomFor finds room for it again.
  void Release();

 private:
  const std::filesystem::path file_;
};

// How large this process may make a file, as by `ulimit -f`. It can change while the daemon runs.
int64_t FileSizeLimit();

// JOB_STORE_FULL unless a store of this size leaves room under that limit to end and delete jobs.
// An old job's small items may come closer to it than the rest.
absl::Status CheckFileSizeLimit(int64_t store_bytes, bool is_small_item);

}  // namespace quern::service
