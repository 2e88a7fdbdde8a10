#pragma once

#include <cstdint>
#include <span>

#include "kernels/formula/fillers/plan.h"
#include "kernels/formula/functions/pyramid.h"

namespace quern::formula {

// The results of a kWindow step for the rows from `first_row` on, in three merges each. window.cl
// explains the method.
void Slide(const Function& function, const Term& term, const Terms& terms, const double* pyramid,
           int64_t first_row, std::span<double> results);

}  // namespace quern::formula
