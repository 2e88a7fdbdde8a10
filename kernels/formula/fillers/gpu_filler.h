#pragma once

#include <memory>
#include <string_view>
#include <variant>

#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "kernels/formula/fillers/filler.h"
#include "kernels/formula/fillers/plan.h"

namespace quern::formula {

// Compiles its kernels, or gives the reason why the host must compute the group. Unless it `waits`,
// one reason is that they are being compiled in the background.
absl::StatusOr<std::variant<std::unique_ptr<Filler>, std::string_view>> MakeGpuFiller(
    Gpu& gpu, Cpu& host, Grid& grid, const Plan& plan, bool waits);

}  // namespace quern::formula
