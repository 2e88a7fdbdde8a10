#pragma once

// Infers which types of cell each node of a formula may give, so that kernels can skip checks.

#include <vector>

#include "absl/functional/function_ref.h"
#include "kernels/formula/grid/grid.h"

namespace quern::formula {

// Returns a Content for each node. Cells for which `is_unknown` is true may hold anything, because
// their own formulas have not been analysed yet.
std::vector<Content> InferContents(Grid& grid, const Group& group,
                                   absl::FunctionRef<bool(const Rect&)> is_unknown);

}  // namespace quern::formula
