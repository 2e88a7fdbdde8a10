#include "tests/reference/formula.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <string>

#include "absl/strings/strip.h"
#include "tests/reference/formula_functions.h"

namespace quern::reference {
namespace {

using formula::Value;

// Computes one cell while it reads the formula, by recursive descent.
class CellEvaluator {
 public:
  CellEvaluator(std::string_view expression, const Grid& grid, int row)
      : rest_(expression), grid_(grid), row_(row) {}

  Value Result() {
    const Value value = Comparison().first();
    if (!rest_.empty()) Fail();
    return formula::is_blank(value.cell) ? Value{0} : value;
  }

 private:
  [[noreturn]] void Fail() const {
    throw std::invalid_argument("The reference cannot read " + std::string(rest_));
  }

  bool Take(std::string_view text) { return absl::ConsumePrefix(&rest_, text); }

  std::string_view TakeAnyOf(std::string_view characters, size_t most = SIZE_MAX) {
    const std::string_view taken =
        rest_.substr(0, std::min(most, rest_.find_first_not_of(characters)));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view TakeLetters() { return TakeAnyOf("ABCDEFGHIJKLMNOPQRSTUVWXYZ"); }

  Operand Comparison() {
    Operand left = Sum();
    const std::string_view relation = TakeAnyOf("<=>");
    if (relation.empty()) return left;
    return {Compare(relation, left.first(), Sum().first())};
  }

  Operand Sum() {
    const bool starts_formula = is_at_start_;
    is_at_start_ = false;
    Operand left = Product();
    for (std::string_view sign; !(sign = TakeAnyOf("+-", 1)).empty();) {
      const Operand right = Product();
      left = {Arithmetic(sign[0], left.first(), right.first(), starts_formula && rest_.empty())};
    }
    return left;
  }

  Operand Product() {
    Operand left = Factor();
    for (std::string_view sign; !(sign = TakeAnyOf("*/", 1)).empty();)
      left = {Arithmetic(sign[0], left.first(), Factor().first(), /*is_last=*/false)};
    return left;
  }

  Operand Factor() {
    if (Take("-")) return {Arithmetic('-', {0}, Factor().first(), /*is_last=*/false)};
    if (Take("TRUE")) return {{formula::logical(true)}};
    if (Take("FALSE")) return {{formula::logical(false)}};
    if (Take("(")) return Arguments().at(0);
    if (Take("\"")) {
      const std::string text(rest_.substr(0, rest_.find('"')));
      if (!Take(text + '"')) Fail();
      return {Value::Text(text)};
    }
    double number = 0;
    if (const char* end = std::from_chars(rest_.begin(), rest_.end(), number).ptr;
        end != rest_.begin()) {
      rest_ = {end, rest_.end()};
      return {{number}};
    }
    Take("$");
    const std::string_view letters = TakeLetters();
    if (letters.empty()) Fail();
    return Take("(") ? Call(letters, Arguments()) : Range(letters);
  }

  // Reads up to and including the closing bracket.
  std::vector<Operand> Arguments() {
    std::vector<Operand> arguments = {Comparison()};
    while (Take(",")) arguments.push_back(Comparison());
    if (!Take(")")) Fail();
    return arguments;
  }

  static int ColumnIndex(std::string_view letters) {
    int number = 0;
    for (const char letter : letters) number = 26 * number + (letter - 'A' + 1);
    return number - 1;
  }

  // A whole column, as in A:A, has no row numbers.
  int Row(int if_absent) {
    const bool is_absolute = Take("$");
    const std::string digits(TakeAnyOf("0123456789"));
    if (digits.empty()) return if_absent;
    return is_absolute ? std::stoi(digits) : std::stoi(digits) + row_ - 2;
  }

  Operand Range(std::string_view first_letters) {
    static const Value blank;
    const int rows = static_cast<int>(grid_.front().size());
    const int left = ColumnIndex(first_letters), one_end = Row(1);
    int right = left, other_end = one_end;
    if (Take(":")) {
      Take("$");
      right = ColumnIndex(TakeLetters());
      other_end = Row(rows);
    }
    Operand range;
    for (int column = left; column <= right; ++column) {
      for (int row = std::min(one_end, other_end); row <= std::max(one_end, other_end); ++row) {
        const bool is_in_grid = column < std::ssize(grid_) && row <= rows;
        range.cells.push_back(is_in_grid ? &grid_[column][row - 1] : &blank);
      }
    }
    return range;
  }

  std::string_view rest_;
  const Grid& grid_;
  const int row_;
  bool is_at_start_ = true;
};

}  // namespace

void FillDown(std::string_view expression, Grid& grid) {
  const int rows = static_cast<int>(grid.front().size());
  grid.emplace_back(rows);
  for (int row = 2; row <= rows; ++row)
    grid.back()[row - 1] = CellEvaluator(expression, grid, row).Result();
}

}  // namespace quern::reference
