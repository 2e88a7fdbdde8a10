#include "kernels/formula/language/address.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

namespace quern::formula {
namespace {

struct Corner {
  int column;
  std::optional<RowReference> row;  // None for a whole column.
};

std::optional<Corner> TakeCorner(Scanner& in, int64_t own_row) {
  in.Consume('$');
  const std::string_view letters = in.TakeWhile(absl::ascii_isalpha);
  if (letters.empty() || letters.size() > 3) return std::nullopt;
  int number = 0;
  for (const char letter : letters) number = 26 * number + absl::ascii_toupper(letter) - 'A' + 1;
  if (number > kMaxColumns) return std::nullopt;

  const bool is_absolute = in.Consume('$');
  const std::string_view digits = in.TakeWhile(absl::ascii_isdigit);
  if (digits.empty() && !is_absolute) return Corner{number - 1};
  int64_t row = 0;
  if (!absl::SimpleAtoi(digits, &row) || row < 1 || row > kMaxRows) return std::nullopt;
  return Corner{number - 1, RowReference{is_absolute ? row : row - own_row, is_absolute}};
}

}  // namespace

std::optional<Area> TakeArea(Scanner& in, int64_t own_row) {
  Scanner ahead = in;
  const std::optional<Corner> first = TakeCorner(ahead, own_row);
  const bool is_range = ahead.Consume(':');
  const std::optional<Corner> second = is_range ? TakeCorner(ahead, own_row) : first;
  if (!first || !second || first->row.has_value() != second->row.has_value()) return std::nullopt;
  // LOG10( is a function and PI a name, although LOG and PI are also columns.
  if ((!first->row && !is_range) || ahead.Peek() == '(' || absl::ascii_isalnum(ahead.Peek())) {
    return std::nullopt;
  }
  in = ahead;
  return Area{std::min(first->column, second->column), std::max(first->column, second->column),
              first->row.value_or(RowReference{1, true}),
              second->row.value_or(RowReference{kMaxRows, true})};
}

std::string ColumnName(int column) {
  std::string name;
  for (int rest = column; rest >= 0; rest = rest / 26 - 1) {
    name.insert(name.begin(), static_cast<char>('A' + rest % 26));
  }
  return name;
}

}  // namespace quern::formula
