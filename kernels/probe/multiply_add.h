#pragma once

// The small loop of multiply-adds by which every device is tested and timed. It compiles far faster
// than a workload, so the daemon starts quickly.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "backends/gpu.h"

namespace quern::probe {

// The number of values must be a multiple of this.
inline constexpr size_t kGroupSize = 128;
inline constexpr uint32_t kAddend = 12345;

// `rounds` times, replaces each integer x with x * x + kAddend, or each double with kAddend - x.
absl::Status Iterate(Device& device, std::span<uint32_t> values, uint32_t rounds);
absl::Status Iterate(Device& device, std::span<double> values, uint32_t rounds);

absl::StatusOr<std::shared_ptr<Program>> CompileKernels(Gpu& gpu);

// Iterate for kGroupSize values, on the calling thread.
void IterateGroup(uint32_t* values, uint32_t rounds);
void IterateGroup(double* values, uint32_t rounds, double factor);

}  // namespace quern::probe
