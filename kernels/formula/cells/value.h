#pragma once

// A cell value that needs no TextPool, and the conversions between values and their names.

#include <optional>
#include <string>
#include <string_view>

#include "kernels/formula/cells/cell.h"
#include "kernels/formula/cells/text_pool.h"

namespace quern::formula {

// A cell that carries its own text.
struct Value {
  double cell = blank();
  std::string text;

  static Value Text(std::string text) { return {make_cell(TYPE_TEXT, 0), std::move(text)}; }
  static Value From(double cell, const TextPool& texts) {
    return is_text(cell) ? Text(std::string(texts.text(payload_of(cell)))) : Value{cell};
  }

  double In(TextPool& texts) const { return is_text(cell) ? texts.Add(text) : cell; }

  bool operator==(const Value& other) const {
    return bits_of(cell) == bits_of(other.cell) && text == other.text;
  }
};

// Such as "#DIV/0!".
std::string_view ErrorName(double cell);
// Finds the error with that name, in any letter case. ErrorNamedAt allows more text after the name.
std::optional<double> ErrorNamed(std::string_view text);
std::optional<double> ErrorNamedAt(std::string_view text);

// The logical or the error whose name `text` is.
std::optional<double> ConstantNamed(std::string_view text);

// Converts any cell but an error to text, as the & operator does. Numbers get up to 15 digits.
std::string ToText(const TextPool& texts, double cell);

}  // namespace quern::formula
