#pragma once

// Builds aggregate trees and computes window aggregates on a GPU, by launching the kernels of
// window.cl.

#include "kernels/formula/batch/batch_plan.h"
#include "kernels/formula/batch/gpu_inputs.h"

namespace quern::formula {

ProgramSource WindowSource(const Function& function);

absl::StatusOr<Buffer> BuildAggregateTree(GpuInputs& inputs, Program& program,
                                          const TermSource& source);

// Queues the results with indexes in [first, end) of a kWindow step. `tree` is null unless the term
// needs one.
absl::Status ComputeWindows(GpuInputs& inputs, Program& program, const Term& term,
                            const Buffer* tree, int64_t base_row, int64_t first, int64_t end,
                            const Buffer& results);

}  // namespace quern::formula
