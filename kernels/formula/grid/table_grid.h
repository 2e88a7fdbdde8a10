#pragma once

// Builds the Grid for a table with formulas in the columns beside it.

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/formula/grid/grid.h"
#include "kernels/formula/language/names.h"

namespace quern::formula {

inline constexpr size_t kMaxFormulas = 1024;

absl::Status CheckFormulaCount(size_t count);

// Lets formulas name the table's columns by their headers.
Names NamesOf(const Table& table);

// The columns of a table that formulas may read, ascending.
std::vector<int> InputColumns(const Table& table, std::span<const Formula> formulas);

// What an earlier call was given, and the column that each of its formulas gave.
struct Evaluation {
  Table table;
  std::vector<Formula> formulas;
  std::vector<Column> columns;
};

// The grid has a group for each formula, in order. A group that would give the same as in
// `previous` gets that result, and has no pending cells.
absl::StatusOr<Grid> GridOf(const Table& table, std::vector<Formula> formulas,
                            const Evaluation& previous);

}  // namespace quern::formula
