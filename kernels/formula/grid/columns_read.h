#pragma once

#include <span>
#include <vector>

#include "kernels/formula/language/formula.h"
#include "kernels/formula/table/table.h"

// Finds the columns of a table whose values can affect formulas, before any is computed.
namespace quern::formula {

// Both ascend.
struct ColumnsRead {
  std::vector<int> headers;
  std::vector<int> cells;
};

// A reference that is computed counts as all that it could reach.
ColumnsRead FindColumnsRead(const Table& table, std::span<const Formula> formulas);

}  // namespace quern::formula
