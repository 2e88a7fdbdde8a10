#include "backends/cpu/cpu.h"

#include <sched.h>

#include <array>
#include <thread>

#include "backends/cpu/host_buffer.h"
#include "hwy/highway.h"
#include "hwy/timer.h"

namespace quern {
namespace {

size_t UsableProcessors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::thread::hardware_concurrency();
}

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
