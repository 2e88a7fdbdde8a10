#pragma once

// The dense algorithm, which steps every cell of a rectangle on a device.

#include <memory>

#include "kernels/life/dense/raster_ops.h"
#include "kernels/life/dense/stepper.h"
#include "kernels/life/simulation.h"
#include "kernels/slice_sizer.h"

namespace quern::life {

// `sizer` must outlive the result.
std::unique_ptr<Simulation> MakeDenseSimulation(std::unique_ptr<Stepper> stepper,
                                                RasterOps raster_ops, SliceSizer& sizer);

// The rectangle that the algorithm first uses for a pattern with these bounds.
Box DenseFrame(const Grid& grid, const Box& bounds, const mpz_class& generations);

}  // namespace quern::life
