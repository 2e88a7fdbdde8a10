#pragma once

// Computes sliding and expanding window aggregates on the CPU, with three merges for each row.
// window.cl explains the method.

#include <cstdint>
#include <span>

#include "kernels/formula/batch/batch_plan.h"
#include "kernels/formula/functions/aggregate_tree.h"

namespace quern::formula {

// Computes the results of a kWindow step for the rows from `first_row` on.
void ComputeWindows(const Function& function, const Term& term, const ColumnPair& columns,
                    const double* tree, int64_t first_row, std::span<double> results);

}  // namespace quern::formula
