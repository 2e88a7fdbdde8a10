#pragma once

// Builds the hash tables of lookups and SUMIFS on a GPU, by launching the kernels of key_table.cl.
// Both functions take a kHashLookup or kGroupBy step, and return nothing if only the host can build
// its table.

#include <optional>

#include "kernels/formula/batch/batch_plan.h"
#include "kernels/formula/batch/gpu_inputs.h"

namespace quern::formula {

struct GpuKeyTable {
  Buffer entries;
  uint32_t mask = 0;
};

std::optional<ProgramSource> KeyTableSource(const Step& step, const Function& function);

absl::StatusOr<std::optional<GpuKeyTable>> BuildKeyTable(GpuInputs& inputs, Program& program,
                                                         const Step& step, const Buffer& texts);

}  // namespace quern::formula
