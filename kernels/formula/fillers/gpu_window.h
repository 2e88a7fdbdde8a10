#pragma once

#include "kernels/formula/fillers/gpu_inputs.h"
#include "kernels/formula/fillers/plan.h"

// The host's side of window.cl.
namespace quern::formula {

ProgramSource WindowSource(const Function& fold);

absl::StatusOr<Buffer> BuildPyramid(GpuInputs& inputs, Program& program, const Source& source);

// Queues the results from `first` up to `end` of a kWindow step. The pyramid is null unless the
// term needs one.
absl::Status Slide(GpuInputs& inputs, Program& program, const Term& term, const Buffer* pyramid,
                   int64_t base_row, int64_t first, int64_t end, const Buffer& results);

}  // namespace quern::formula
