#pragma once

// Draws a trajectory as an SVG chart.

#include <gmpxx.h>

#include <string>

#include "kernels/collatz/exact/trajectory.h"

namespace quern::collatz {

// The vertical axis is logarithmic. The result has at most about 40 KB.
std::string Plot(const mpz_class& n, const Trajectory& trajectory);

}  // namespace quern::collatz
