#pragma once

#include <cstddef>
#include <vector>

#include "kernels/formula/grid/grid.h"

namespace quern::formula {

struct Turn {
  size_t group;
  // Whether it reads itself, perhaps through other groups. That is no cycle unless one cell does.
  bool is_recurrent = false;
};

// The groups with pending cells, each after those that it reads, as far as that is possible. Also
// raises each column's content to what its formulas may give.
std::vector<Turn> Schedule(Grid& grid);

}  // namespace quern::formula
