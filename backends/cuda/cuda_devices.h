// Finds the CUDA devices.

#pragma once

#include "absl/status/status.h"
#include "backends/device.h"
#include "backends/program_cache.h"

namespace quern::cuda {

// Adds each CUDA device to the inventory, as usable or not. Fails if the driver cannot list any.
absl::Status AddDevices(const ProgramCache::Options& cache_options, DeviceInventory& inventory);

}  // namespace quern::cuda
