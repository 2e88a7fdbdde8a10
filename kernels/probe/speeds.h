#pragma once

// Measures a device's speed, so that the scheduler can predict where a request finishes first.

#include <filesystem>

#include "absl/status/statusor.h"
#include "backends/device.h"
#include "kernels/resource_estimate.h"

namespace quern::probe {

struct Speeds {
  double integer_operations_per_second = 0;
  double double_operations_per_second = 0;
  double launch_seconds = 0;  // 0 for the CPU.
  double copied_bytes_per_second = 0;

  bool operator==(const Speeds&) const = default;

  double SecondsFor(const ResourceEstimate& estimate, const DeviceInfo& device) const;
};

// Measures for about 50 ms, on a device that nothing else is using, and keeps the result in
// `cache_folder` for the next time. An empty or unwritable folder only costs that time.
absl::StatusOr<Speeds> FindSpeeds(Device& device, const std::filesystem::path& cache_folder);

}  // namespace quern::probe
