#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/likelihood/model/family.h"

// What can be told of a model string before there are data to go with it.
namespace quern::likelihood {

struct DataNeeded {
  DataKind kind;
  size_t states = 0;  // If the matrix decides that.
  // Of morphological states and of gaps, if the model says how they are written.
  std::string symbols;
  std::string gap_symbols;
  bool respects_case = false;

  auto operator<=>(const DataNeeded&) const = default;
};

absl::StatusOr<DataNeeded> DataNeededBy(std::string_view model, const Matrices& matrices);

// Each is empty, or is written as in the model, with a "+" before each term.
struct Modifiers {
  std::string frequencies;
  std::string rates;  // +I, +G and +R.
  std::string ascertainment;
};

absl::StatusOr<Modifiers> ModifiersOf(std::string_view model);

// Whether IQ-TREE, RAxML-NG or MrBayes has a matrix of this name, where Quern has none.
bool IsForeignMatrix(std::string_view name);

// Only states the problem.
std::string DescribeUnknownMatrix(std::string_view name);

}  // namespace quern::likelihood
