#pragma once

#include <memory>

#include "backends/gpu.h"
#include "kernels/arrays/elements/primitives.h"

namespace quern::arrays {

// For a device that runs what nvcc compiled: CUB's sorts, sums, selection and integer scans, and
// Quern's kernels for the rest. CUB's floating-point scans do not repeat from run to run.
std::unique_ptr<Primitives> MakeCubPrimitives(Gpu& gpu);

}  // namespace quern::arrays
