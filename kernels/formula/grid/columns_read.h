#pragma once

// Finds the columns of a table whose values can affect some formulas, without computing them.

#include <span>
#include <vector>

#include "kernels/formula/language/formula.h"
#include "kernels/formula/table/table.h"

namespace quern::formula {

// The indexes of the columns whose header, or whose other cells, are read. Both are in ascending
// order.
struct ColumnsRead {
  std::vector<int> headers;
  std::vector<int> cells;
};

// A computed reference, such as one from OFFSET, counts as every column that it could reach.
ColumnsRead FindColumnsRead(const Table& table, std::span<const Formula> formulas);

}  // namespace quern::formula
