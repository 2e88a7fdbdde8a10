#pragma once

#include <span>
#include <vector>

#include "kernels/formula/cells/value.h"
#include "kernels/formula/language/formula.h"

namespace quern::reference {

// Columns A, B, C and so on, each from row 1.
using Grid = std::vector<std::vector<formula::Value>>;

// Fills the grid's next column down to its last row, one cell at a time, visiting every cell of
// every range. It takes scalar functions and folds, which it shares with the engines, and uses none
// of their shortcuts.
void FillDown(const formula::Formula& formula, Grid& grid);

}  // namespace quern::reference
