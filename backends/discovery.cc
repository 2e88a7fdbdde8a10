#include "backends/discovery.h"

#include <cstdlib>

#include "backends/cpu/cpu.h"
#include "backends/cuda/cuda_devices.h"
#include "backends/opencl/opencl_devices.h"

namespace quern {

DeviceInventory DiscoverDevices(const DiscoveryOptions& options) {
  DeviceInventory inventory;
  inventory.devices.push_back(std::make_unique<Cpu>(options.cpu_threads));
  const auto add = [&](const char* backend, bool wanted, auto add_devices) {
    const absl::Status status = wanted ? add_devices({.folder = options.program_folder}, inventory)
                                       : absl::UnavailableError("turned off by --backends");
    if (!status.ok()) inventory.Add(backend, status);
  };
  add("cuda", options.use_cuda, &cuda::AddDevices);
  add("opencl", options.use_opencl, &opencl::AddDevices);
  return inventory;
}

std::filesystem::path UserProgramFolder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != '\0') {
    return std::filesystem::path(cache) / "quern/programs";
  }
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::filesystem::path(home) / ".cache/quern/programs";
}

}  // namespace quern
