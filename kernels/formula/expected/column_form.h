#pragma once

// Rewrites a case so that it reaches the CPU's vector code and the GPU.
//
// The parser works out ROUND(2.675,2) by itself. So the operands move into input columns, which
// gives such as ROUND(Q2,S2), and all cases with the same formula become rows of one table.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/formula/cells/value.h"

namespace quern::formula {

// Which operands move. The others stay as they are, with their references made absolute.
enum class MovedOperands : uint8_t {
  kAll,
  kSingleValues,  // For functions that build an index of a range, which must then be fixed.
  kFirstValue,    // For lookups, whose options must be constants too.
};

// The rows that each case takes in a table, which is enough for a column of the data sheet.
inline constexpr int kRowsPerCase = 8;

struct ColumnForm {
  std::string formula;  // For row 2.
  // By column, the cells from the case's own row down.
  std::map<int, std::vector<Value>> inputs;
};

// The inputs go into the columns from `first_column` on. Nothing is returned if no operand moves,
// or if the result depends on where the operands are.
std::optional<ColumnForm> ToColumnForm(std::string_view formula, MovedOperands moved,
                                       int first_column);

}  // namespace quern::formula
