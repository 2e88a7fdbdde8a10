#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/formula/language/formula.h"

namespace quern::formula {

inline constexpr size_t kMaxFormulas = 1024;

// Formulas that are computed together.
struct Stage {
  // Indices of formulas, in the order in which they are computed within a row. Only a recurrence
  // has more than one.
  std::vector<size_t> formulas;
  // Whether they read their own columns in earlier rows, and so must go row by row.
  bool is_recurrence = false;
};

absl::Status CheckFormulaCount(size_t count);

// Orders formulas so that each follows the columns that it reads. Refuses true cycles.
absl::StatusOr<std::vector<Stage>> Schedule(std::span<const Formula> formulas);

}  // namespace quern::formula
