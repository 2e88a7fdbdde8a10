#include "backends/cpu/cpu.h"

#include <array>

#include "base/host_limits.h"
#include "hwy/highway.h"
#include "hwy/timer.h"

namespace quern {
namespace {

DeviceInfo Describe(size_t threads) {
  std::array<char, 100> name{};
  hwy::platform::GetCpuString(name.data());
  return {
      .id = "cpu",
      .name = name.data(),
      .runtime = hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()),
      .compute_units = threads == 0 ? UsableProcessors() : threads,
      .memory_bytes = HostMemoryBytes(),
      .max_buffer_bytes = HostMemoryBytes(),
  };
}

}  // namespace

Cpu::Cpu(size_t threads) : Device(Describe(threads)), threads_(info().compute_units) {}

}  // namespace quern
