// Finds the OpenCL devices.

#pragma once

#include "absl/status/status.h"
#include "backends/device.h"
#include "backends/program_cache.h"

namespace quern::opencl {

// Adds each device of each platform to the inventory, as usable or not. Fails if there is none.
// Changes the environment, so call it before other threads read that.
absl::Status AddDevices(const ProgramCache::Options& cache_options, DeviceInventory& inventory);

}  // namespace quern::opencl
