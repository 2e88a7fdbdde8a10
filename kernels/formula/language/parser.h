#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/formula/language/formula.h"

namespace quern::formula {

inline constexpr size_t kMaxFormulaBytes = 16'384;
inline constexpr int kMaxNesting = 256;

// Reads a cell and its formula in Excel's syntax, such as "Z2=B2+SUM(C$2:C2)".
absl::StatusOr<Formula> ParseFormula(std::string_view text);

}  // namespace quern::formula
