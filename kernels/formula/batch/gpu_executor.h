#pragma once

// Computes a BatchPlan on a GPU, with a kernel generated for the formula.

#include <memory>
#include <string_view>
#include <variant>

#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "kernels/formula/batch/batch_executor.h"
#include "kernels/formula/batch/batch_plan.h"

namespace quern::formula {

// Compiles the kernels and returns the executor, or the reason why the host must compute the group.
// Unless `waits` is set, one such reason is that the kernels are still compiling in the background.
absl::StatusOr<std::variant<std::unique_ptr<BatchExecutor>, std::string_view>> MakeGpuExecutor(
    Gpu& gpu, Cpu& host, Grid& grid, const BatchPlan& plan, bool waits);

}  // namespace quern::formula
