#pragma once

#include <span>

#include "kernels/formula/functions/function.h"
#include "kernels/formula/interpreter/operand.h"

namespace quern::formula {

// INDEX, OFFSET and the other functions that work on references and read no cell. `own` is the
// formula's own cell.
Operand CallOnReferences(Role role, std::span<const Operand> arguments, const Rect& own,
                         int64_t last_row);

}  // namespace quern::formula
