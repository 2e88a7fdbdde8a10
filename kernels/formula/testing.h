#pragma once

// Helpers for tests that parse formulas and compute them over a table.

#include <string>
#include <vector>

#include "backends/testing.h"
#include "kernels/formula/engine.h"
#include "kernels/formula/language/parser.h"

namespace quern::formula {

std::vector<Formula> Parse(const std::vector<std::string>& texts, const Names& names = {});

absl::StatusOr<Results> Evaluate(Device& device, const Table& table,
                                 const std::vector<std::string>& texts);

// Computes each formula with the interpreter alone, and returns its cells.
std::vector<std::vector<Value>> Interpret(const Table& table,
                                          const std::vector<std::string>& texts);

}  // namespace quern::formula
