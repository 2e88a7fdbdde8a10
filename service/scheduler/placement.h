// Chooses the devices for some work, and how many parts to cut it into.

#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "service/scheduler/device_pool.h"
#include "service/scheduler/work.h"

namespace quern::service {

struct Placement {
  struct Assignment {
    const ScheduledDevice* scheduled;
    ResourceEstimate estimate;
  };

  std::vector<Assignment> assignments;  // The quickest first.
  size_t part_count = 1;
};

// Chooses the candidate that should finish first, given its speed, its queue and where the data is.
// Work that is divisible and long also gets the other GPUs that are not much slower. `part_count`
// is 0 to choose that too. Fails with OUT_OF_MEMORY if the work fits on none.
absl::StatusOr<Placement> Place(const Work& work,
                                std::span<const ScheduledDevice* const> candidates,
                                size_t part_count = 0);

}  // namespace quern::service
