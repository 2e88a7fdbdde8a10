#pragma once

// The array primitives for a device that runs code compiled by nvcc.

#include <memory>

#include "backends/gpu.h"
#include "kernels/arrays/elements/primitives.h"

namespace quern::arrays {

// Uses CUB for sorts, sums, selection and integer prefix sums, and GpuPrimitives for the rest.
// CUB's floating-point scans are avoided because their rounding varies from run to run.
std::unique_ptr<Primitives> MakeCubPrimitives(Gpu& gpu);

}  // namespace quern::arrays
