#pragma once

// Reads a user's substitution matrix from a file.

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace quern::likelihood {

inline constexpr size_t kMaxStates = 64;

struct MatrixFile {
  size_t states;
  // If so, `entries` are exchangeabilities, to be multiplied by the target state's frequency.
  // Otherwise they are rates.
  bool is_reversible;
  std::vector<double> entries;      // [from][to], with 0 on the diagonal.
  std::vector<double> frequencies;  // As written; a matrix of rates may have none.
};

// Reads PAML's format, a lower triangle and then frequencies; or, if the first number is negative,
// a whole rate matrix and optionally frequencies. A title and notes may stand around the numbers.
absl::StatusOr<MatrixFile> ReadMatrixFile(std::string_view file);

}  // namespace quern::likelihood
