#pragma once

#include <gmpxx.h>

#include <string>

#include "kernels/collatz/exact/trajectory.h"

namespace quern::collatz {

// The trajectory of `n` on a logarithmic axis, as SVG of at most about 40 KB.
std::string Plot(const mpz_class& n, const Trajectory& trajectory);

}  // namespace quern::collatz
