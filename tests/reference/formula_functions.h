#pragma once

// The operators and functions of the reference evaluator in formula.h, by Excel's rules.

#include <span>
#include <string_view>
#include <vector>

#include "kernels/formula/cells/value.h"

namespace quern::reference {

// What an expression gives: one value, or the cells of a reference, column by column.
struct Operand {
  const formula::Value& first() const { return cells.empty() ? value : *cells.front(); }

  formula::Value value;
  std::vector<const formula::Value*> cells;
};

// `sign` is + - * or /. The last sum or difference of a formula is 0 if its operands all but
// cancel.
formula::Value Arithmetic(char sign, const formula::Value& left, const formula::Value& right,
                          bool is_last);

// `relation` is such as "<=". Texts are ASCII.
formula::Value Compare(std::string_view relation, formula::Value left, formula::Value right);

// Throws std::invalid_argument for a function that it does not know.
Operand Call(std::string_view name, std::span<const Operand> arguments);

}  // namespace quern::reference
