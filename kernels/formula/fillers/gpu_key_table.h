#pragma once

#include <optional>

#include "kernels/formula/fillers/gpu_inputs.h"
#include "kernels/formula/fillers/plan.h"

// The host's side of key_table.cl. Both functions take a kLookUp or kGrouped step, and give nothing
// if only the host can build its table.
namespace quern::formula {

struct GpuKeyTable {
  Buffer entries;
  uint32_t mask = 0;
};

std::optional<ProgramSource> KeyTableSource(const Step& step, const Function& function);

absl::StatusOr<std::optional<GpuKeyTable>> BuildKeyTable(GpuInputs& inputs, Program& program,
                                                         const Step& step, const Buffer& texts);

}  // namespace quern::formula
