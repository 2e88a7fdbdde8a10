#pragma once

// Evaluates spreadsheet formulas the slow and obvious way, to check the engine's shortcuts.
//
// It shares only the type of a cell with the engine. It reads the formula's text afresh for every
// row, visits every cell of every range, and computes aggregates in long double. It knows just what
// the tests use; kernels/formula/expected has independent values for every function.

#include <string_view>
#include <vector>

#include "kernels/formula/cells/value.h"

namespace quern::reference {

// Columns A, B, C and so on, each from row 1.
using Grid = std::vector<std::vector<formula::Value>>;

// Adds a column in which `expression`, as written for row 2, is filled down to the last row. The
// expression is in upper case and has no spaces. Throws std::invalid_argument for unknown syntax.
//
// Operators: + - * / and the comparisons.
// Functions of values: ABS, IF, IFERROR, INT, ISERROR, MOD, NOT, SIGN and SQRT.
// Aggregates: AND, AVERAGE, COUNT, COUNTA, KURT, MAX, MIN, PRODUCT, SLOPE, STDEV, SUM, SUMSQ and
// XOR.
void FillDown(std::string_view expression, Grid& grid);

}  // namespace quern::reference
