#include "kernels/likelihood/formats/matrix_file.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/scanner.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace quern::likelihood {
namespace {

struct Number {
  double value;
  size_t offset;
};

// From the first line that starts with a number to the first word after it.
absl::StatusOr<std::vector<Number>> ReadNumbers(Scanner& in) {
  const auto separates = [](char c) { return absl::ascii_isspace(c) || c == ',' || c == ';'; };
  std::vector<Number> numbers;
  for (in.TakeWhile(separates); !in.AtEnd(); in.TakeWhile(separates)) {
    const size_t start = in.offset();
    if (const std::optional<double> value = in.TakeNumber()) {
      if (numbers.size() == kMaxStates * (kMaxStates + 1)) {
        return in.ErrorAt(start, absl::StrFormat("a matrix has at most %d states", kMaxStates));
      }
      numbers.push_back({*value, start});
    } else if (numbers.empty()) {
      in.TakeLine();
    } else {
      break;
    }
  }
  return numbers;
}

absl::Status CheckRowSums(const Scanner& in, std::span<const Number> numbers, size_t states) {
  for (size_t row = 0; row < states; ++row) {
    double sum = 0;
    for (const Number& entry : numbers.subspan(row * states, states)) sum += entry.value;
    if (std::abs(sum) > 0.01 * std::abs(numbers[row * states + row].value)) {
      return in.ErrorAt(numbers[row * states].offset,
                        absl::StrFormat("row %d sums to %g, not to 0", row + 1, sum));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<MatrixFile> ReadMatrixFile(std::string_view file) {
  ASSIGN_OR_RETURN(const std::string text, DecodeLines("matrix", file));
  Scanner in("matrix", text);
  ASSIGN_OR_RETURN(const std::vector<Number> numbers, ReadNumbers(in));
  const size_t count = numbers.size();
  const bool is_triangle = count == 0 || numbers.front().value >= 0;
  const auto n = static_cast<size_t>(std::sqrt(is_triangle ? 2.0 * count : count));
  const bool fits = is_triangle ? count == n * (n + 1) / 2 : count == n * n || count == n * (n + 1);
  if (!fits || n < 2 || n > kMaxStates) {
    return in.Error(absl::StrFormat(
        "the numbers end after %d, which is not %s for 2 to %d states", count,
        is_triangle ? "a triangle and frequencies (210 for proteins)" : "a square", kMaxStates));
  }

  MatrixFile matrix{n, is_triangle, std::vector<double>(n * n)};
  auto next = numbers.begin();
  const auto take = [&](double& value) {
    value = next->value;
    const size_t offset = next++->offset;
    return value < 0 ? in.ErrorAt(offset, "this value is negative") : absl::OkStatus();
  };
  for (size_t from = 0; from < n; ++from) {
    for (size_t to = 0; to < (is_triangle ? from : n); ++to) {
      if (from == to) {
        ++next;
        continue;
      }
      RETURN_IF_ERROR(take(matrix.entries[from * n + to]));
      if (is_triangle) matrix.entries[to * n + from] = matrix.entries[from * n + to];
    }
  }
  if (!is_triangle) RETURN_IF_ERROR(CheckRowSums(in, numbers, n));
  while (next != numbers.end()) RETURN_IF_ERROR(take(matrix.frequencies.emplace_back()));
  return matrix;
}

}  // namespace quern::likelihood
