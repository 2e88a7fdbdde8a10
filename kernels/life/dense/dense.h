#pragma once

#include <memory>

#include "kernels/life/dense/rasters.h"
#include "kernels/life/dense/stepper.h"
#include "kernels/life/simulation.h"
#include "kernels/slice_pacer.h"

namespace quern::life {

// Steps every cell of a rectangle on a device. `pacer` must outlive the result.
std::unique_ptr<Simulation> MakeDenseSimulation(std::unique_ptr<Stepper> stepper, Rasters rasters,
                                                SlicePacer& pacer);

// The rectangle in which it starts to step a pattern with these bounds.
Box DenseFrame(const Grid& grid, const Box& bounds, const mpz_class& generations);

}  // namespace quern::life
