// Finds the machine's devices in every back end.

#pragma once

#include <cstddef>
#include <filesystem>

#include "backends/device.h"

namespace quern {

struct DiscoveryOptions {
  bool use_cuda = true;
  bool use_opencl = true;
  size_t cpu_threads = 0;                // 0 for every processor that the process may use.
  std::filesystem::path program_folder;  // Empty for no disk cache.
};

// The CPU, then CUDA devices, then OpenCL devices. Never fails: what cannot serve is listed with
// the reason.
DeviceInventory DiscoverDevices(const DiscoveryOptions& options);

// Where programs are cached unless a caller says otherwise. Empty if the user has no home.
std::filesystem::path UserProgramFolder();

}  // namespace quern
