// `quernd --salvage`: makes a sound job store from what can be read of a damaged one.

#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace quern::service {

struct SalvageReport {
  struct DamagedJob {
    std::string name;
    std::string owner;
    std::string loss;  // What was lost, and what follows from that.
  };

  // For the operator.
  std::string ToString() const;

  int64_t whole_jobs = 0;
  std::vector<DamagedJob> damaged_jobs;
  // Those whose records are gone but whose items show that they were there.
  int64_t lost_jobs = 0;
  int64_t lost_pages = 0;
  std::filesystem::path originals;  // The folder that now has the damaged files.
};

// Nothing that fails its checksum is kept. The disk needs room for a copy of the store, and no
// daemon may be using the folder. A failure leaves the store as it was.
absl::StatusOr<SalvageReport> SalvageStore(const std::filesystem::path& folder);

}  // namespace quern::service
