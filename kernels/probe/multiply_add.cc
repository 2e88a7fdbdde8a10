#include "kernels/probe/multiply_add.h"

#include <vector>

#include "kernels/probe/multiply_add_source.h"

namespace quern::probe {
namespace {

constexpr size_t kWarpSize = 32;
// Given at run time, so that no compiler turns the multiply-add into a subtraction.
constexpr double kFactor = -1;

template <typename T, typename... Constants>
absl::Status IterateOnGpu(Gpu& gpu, std::string_view kernel, std::span<T> values,
                          Constants... constants) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Program> program, CompileKernels(gpu));
  ASSIGN_OR_RETURN(const Buffer buffer, gpu.Upload(values));
  RETURN_IF_ERROR(gpu.stream().Launch(*program, kernel,
                                      {.blocks = values.size() / kWarpSize, .threads = kWarpSize},
                                      {buffer, constants...}));
  return gpu.stream().Read(buffer, values);
}

template <typename T, typename... Constants>
absl::Status IterateOnCpu(Cpu& cpu, std::span<T> values, Constants... constants) {
  cpu.threads().ParallelFor(values.size() / kGroupSize, [&](size_t group, size_t) {
    IterateGroup(&values[group * kGroupSize], constants...);
  });
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<Program>> CompileKernels(Gpu& gpu) {
  return gpu.programs().Get({std::string(kMultiplyAddSource)});
}

absl::Status Iterate(Device& device, std::span<uint32_t> values, uint32_t rounds) {
  if (Cpu* cpu = device.AsCpu()) return IterateOnCpu(*cpu, values, rounds);
  return IterateOnGpu(*device.AsGpu(), "iterate_integers", values, rounds, kAddend);
}

absl::Status Iterate(Device& device, std::span<double> values, uint32_t rounds) {
  if (Cpu* cpu = device.AsCpu()) return IterateOnCpu(*cpu, values, rounds, kFactor);
  return IterateOnGpu(*device.AsGpu(), "iterate_doubles", values, rounds, kFactor, double{kAddend});
}

}  // namespace quern::probe
