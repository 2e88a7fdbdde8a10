#pragma once

#include <memory>

#include "backends/cpu/cpu.h"
#include "kernels/formula/fillers/filler.h"
#include "kernels/formula/fillers/plan.h"

namespace quern::formula {

// The grid and the plan outlive it.
std::unique_ptr<Filler> MakeCpuFiller(Cpu& cpu, Grid& grid, const Plan& plan);

}  // namespace quern::formula
