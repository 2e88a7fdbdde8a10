#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "kernels/formula/grid/grid.h"

namespace quern::formula {

// What each node of a group's formula may hold. `is_unknown` tells of cells whose columns do not
// yet say what they may hold.
std::vector<Content> ContentsOf(Grid& grid, const Group& group,
                                absl::FunctionRef<bool(const Rect&)> is_unknown);

}  // namespace quern::formula
