#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/formula/language/formula.h"

namespace quern::formula {

inline constexpr size_t kMaxFormulaBytes = 16'384;
inline constexpr int kMaxNesting = 256;

// Reads a cell and its formula in Excel's syntax, such as "Z2=B2+SUM(C$2:C2)".
absl::StatusOr<Formula> ParseFormula(std::string_view text);

// The column that a name stands for, if any.
using ColumnNamed = std::function<std::optional<int>(std::string_view name)>;

// Reads a formula for row 1 that has names in place of references: x is the row's own cell of that
// column, and x:x the whole column. Stops before anything that cannot go on with it. The caller
// sets the formula's own column.
absl::StatusOr<Formula> ParseExpression(Scanner& in, ColumnNamed column_named);

}  // namespace quern::formula
