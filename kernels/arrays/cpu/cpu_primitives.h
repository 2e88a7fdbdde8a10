#pragma once

// The array primitives on the CPU.

#include <memory>

#include "backends/cpu/cpu.h"
#include "kernels/arrays/elements/primitives.h"

namespace quern::arrays {

std::unique_ptr<Primitives> MakeCpuPrimitives(Cpu& cpu);

}  // namespace quern::arrays
