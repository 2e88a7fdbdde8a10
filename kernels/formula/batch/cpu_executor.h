#pragma once

// Computes a BatchPlan on the CPU's threads.

#include <memory>

#include "backends/cpu/cpu.h"
#include "kernels/formula/batch/batch_executor.h"
#include "kernels/formula/batch/batch_plan.h"

namespace quern::formula {

// The grid and the plan must outlive the executor.
std::unique_ptr<BatchExecutor> MakeCpuExecutor(Cpu& cpu, Grid& grid, const BatchPlan& plan);

}  // namespace quern::formula
