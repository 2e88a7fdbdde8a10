#include "tests/reference/formula_functions.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"

namespace quern::reference {
namespace {

using formula::is_blank;
using formula::is_error;
using formula::is_logical;
using formula::is_number;
using formula::is_text;
using formula::Value;
using Numbers = std::vector<long double>;

Value Logical(bool truth) { return {formula::logical(truth)}; }
Value DivisionByZero() { return {formula::error(formula::ERROR_DIV0)}; }
Value WrongType() { return {formula::error(formula::ERROR_VALUE)}; }

// A spreadsheet has no infinity, NaN or negative zero.
Value Number(double number) {
  if (!std::isfinite(number)) return {formula::error(formula::ERROR_NUM)};
  return {number == 0 ? 0 : number};
}

// A number or an error.
Value ToNumber(const Value& value) {
  if (is_number(value.cell) || is_error(value.cell)) return value;
  if (!is_text(value.cell)) return {value == Logical(true) ? 1.0 : 0.0};
  double number = 0;
  return absl::SimpleAtod(value.text, &number) ? Value{number} : WrongType();
}

// A logical or an error.
Value ToLogical(const Value& value) {
  if (is_error(value.cell)) return value;
  return is_text(value.cell) ? WrongType() : Logical(ToNumber(value).cell != 0);
}

// To about 15 digits, except that whole numbers which a double holds exactly must be equal.
bool AreNearlyEqual(double a, double b) {
  const auto is_whole = [](double x) { return std::trunc(x) == x && std::abs(x) < 0x1p53; };
  if (is_whole(a) && is_whole(b)) return a == b;
  return std::abs(a - b) <= std::abs(a) * 0x1p-48;
}

long double Sum(const Numbers& xs) { return std::accumulate(xs.begin(), xs.end(), 0.0L); }

Numbers Deviations(Numbers xs) {
  const long double mean = Sum(xs) / xs.size();
  for (long double& x : xs) x -= mean;
  return xs;
}

long double Dot(const Numbers& xs, const Numbers& ys) {
  return std::inner_product(xs.begin(), xs.end(), ys.begin(), 0.0L);
}

Value Kurtosis(const Numbers& xs) {
  const long double n = xs.size();
  Numbers squares = Deviations(xs);
  for (long double& x : squares) x *= x;
  if (n < 4 || Sum(squares) == 0) return DivisionByZero();
  const long double variance = Sum(squares) / (n - 1);
  const long double fourth_powers = Dot(squares, squares) / (variance * variance);
  return Number(n * (n + 1) / ((n - 1) * (n - 2) * (n - 3)) * fourth_powers -
                3 * (n - 1) * (n - 1) / ((n - 2) * (n - 3)));
}

Value Slope(const Operand& known_ys, const Operand& known_xs) {
  Numbers xs, ys;
  for (size_t i = 0; i < known_ys.cells.size(); ++i) {
    const Value &y = *known_ys.cells[i], &x = *known_xs.cells.at(i);
    if (is_error(y.cell) || is_error(x.cell)) return is_error(y.cell) ? y : x;
    if (!is_number(y.cell) || !is_number(x.cell)) continue;
    xs.push_back(x.cell);
    ys.push_back(y.cell);
  }
  xs = Deviations(xs);
  return Dot(xs, xs) == 0 ? DivisionByZero() : Number(Dot(xs, Deviations(ys)) / Dot(xs, xs));
}

Value Count(std::span<const Operand> arguments, bool counts_only_numbers) {
  double count = 0;
  for (const Operand& argument : arguments) {
    if (argument.cells.empty())
      count += !counts_only_numbers || is_number(ToNumber(argument.value).cell);
    for (const Value* each : argument.cells)
      count += counts_only_numbers ? is_number(each->cell) : !is_blank(each->cell);
  }
  return {count};
}

Value Summarize(std::string_view name, const Numbers& xs) {
  if (name == "SUM") return Number(Sum(xs));
  if (name == "SUMSQ") return Number(Dot(xs, xs));
  if (name == "KURT") return Kurtosis(xs);
  if (name == "AVERAGE") return xs.empty() ? DivisionByZero() : Number(Sum(xs) / xs.size());
  if (name == "MIN") return Number(xs.empty() ? 0 : std::ranges::min(xs));
  if (name == "MAX") return Number(xs.empty() ? 0 : std::ranges::max(xs));
  if (name == "PRODUCT") {
    return Number(xs.empty() ? 0
                             : std::accumulate(xs.begin(), xs.end(), 1.0L, std::multiplies<>()));
  }
  if (name == "STDEV") {
    if (xs.size() < 2) return DivisionByZero();
    return Number(std::sqrt(Dot(Deviations(xs), Deviations(xs)) / (xs.size() - 1)));
  }
  const auto falsehoods = std::ranges::count(xs, 0);
  if (name == "AND") return xs.empty() ? WrongType() : Logical(falsehoods == 0);
  if (name == "XOR")
    return xs.empty() ? WrongType() : Logical((std::ssize(xs) - falsehoods) % 2 == 1);
  throw std::invalid_argument("The reference has no function " + std::string(name));
}

// Aggregates convert a value that they are given, but pass over cells of the wrong type.
Value Aggregate(std::string_view name, std::span<const Operand> arguments) {
  const bool takes_logicals = name == "AND" || name == "XOR";
  Numbers xs;
  for (const Operand& argument : arguments) {
    if (argument.cells.empty() && !(takes_logicals && argument.value == Value::Text(""))) {
      Value x = ToNumber(takes_logicals ? ToLogical(argument.value) : argument.value);
      if (is_error(x.cell)) return x;
      xs.push_back(x.cell);
    }
    for (const Value* each : argument.cells) {
      if (is_error(each->cell)) return *each;
      if (is_number(each->cell)) xs.push_back(each->cell);
      if (is_logical(each->cell) && takes_logicals) xs.push_back(ToNumber(*each).cell);
    }
  }
  return Summarize(name, xs);
}

Value OfOneNumber(std::string_view name, double x) {
  if (name == "ABS") return Number(std::abs(x));
  if (name == "SQRT") return Number(std::sqrt(x));
  if (name == "SIGN") return Number(x == 0 ? 0 : std::copysign(1, x));
  // INT rounds down the 15 digits that a user sees.
  return Number(std::trunc(x) == x ? x : std::floor(std::stold(absl::StrFormat("%.15g", x))));
}

Value Modulo(const Value& a, const Value& b) {
  if (is_error(a.cell) || is_error(b.cell)) return is_error(a.cell) ? a : b;
  if (b.cell == 0) return DivisionByZero();
  return Number(a.cell - b.cell * std::floor(static_cast<long double>(a.cell) / b.cell));
}

}  // namespace

Value Arithmetic(char sign, const Value& left, const Value& right, bool is_last) {
  const double a = ToNumber(left).cell, b = ToNumber(right).cell;
  if (is_error(a) || is_error(b)) return {is_error(a) ? a : b};
  if (sign == '*') return Number(a * b);
  if (sign == '/') return b == 0 ? DivisionByZero() : Number(a / b);
  const double addend = sign == '+' ? b : -b;
  return Number(is_last && AreNearlyEqual(a, -addend) ? 0 : a + addend);
}

Value Compare(std::string_view relation, Value left, Value right) {
  if (is_error(left.cell) || is_error(right.cell)) return is_error(left.cell) ? left : right;
  // A blank takes the other side's type. Numbers come before text, and text before logicals.
  const auto empty_like = [](const Value& other) {
    return is_text(other.cell)      ? Value::Text("")
           : is_logical(other.cell) ? Logical(false)
                                    : Value{0};
  };
  if (is_blank(left.cell)) left = empty_like(right);
  if (is_blank(right.cell)) right = empty_like(left);
  const auto type_order = [](const Value& value) {
    return is_number(value.cell) ? 0 : is_text(value.cell) ? 1 : 2;
  };
  int order = type_order(left) - type_order(right);
  if (order == 0 && is_text(left.cell)) {
    order = absl::AsciiStrToLower(left.text).compare(absl::AsciiStrToLower(right.text));
  } else if (order == 0 && !AreNearlyEqual(ToNumber(left).cell, ToNumber(right).cell)) {
    order = ToNumber(left).cell < ToNumber(right).cell ? -1 : 1;
  }
  return Logical(absl::StrContains(relation, order < 0 ? '<' : order == 0 ? '=' : '>'));
}

Operand Call(std::string_view name, std::span<const Operand> arguments) {
  const Value& first = arguments[0].first();
  if (name == "IF" || name == "NOT") {
    const Value truth = ToLogical(first);
    if (is_error(truth.cell)) return {truth};
    if (name == "NOT") return {Logical(truth == Logical(false))};
    if (truth == Logical(true)) return arguments[1];  // A reference stays a reference.
    return arguments.size() > 2 ? arguments[2] : Operand{Logical(false)};
  }
  if (name == "ISERROR") return {Logical(is_error(first.cell))};
  if (name == "IFERROR") return {is_error(first.cell) ? arguments[1].first() : first};
  if (name == "MOD") return {Modulo(ToNumber(first), ToNumber(arguments[1].first()))};
  if (name == "ABS" || name == "SQRT" || name == "SIGN" || name == "INT") {
    const Value x = ToNumber(first);
    return {is_error(x.cell) ? x : OfOneNumber(name, x.cell)};
  }
  if (name == "COUNT" || name == "COUNTA") return {Count(arguments, name == "COUNT")};
  if (name == "SLOPE") return {Slope(arguments[0], arguments[1])};
  return {Aggregate(name, arguments)};
}

}  // namespace quern::reference
