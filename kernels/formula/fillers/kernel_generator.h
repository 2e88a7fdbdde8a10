#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "kernels/formula/fillers/plan.h"

namespace quern::formula {

// What a step needs that exists only once the group starts.
struct Supply {
  enum class Kind : uint8_t {
    kConstant,
    kReciprocal,  // Of a constant, as divide_by_constant takes it.
    kWindow,
    kKeyTable,  // The entries and the mask.
    kSorted,    // The numbers, their count and the first error.
  };

  Kind kind;
  size_t step;
};

// The definitions that fill_down.cl needs for one formula, and the values of its PARAMETERS.
//
// Literals, row offsets and lengths are all parameters. So the source depends only on the formula's
// shape and the kinds of cell that it reads, and changing a number compiles nothing.
struct FormulaKernel {
  // A column stands for its cells, and a source for its pyramid.
  using Parameter = std::variant<double, int64_t, ColumnId, Source, Supply>;

  std::string source;
  std::vector<Parameter> parameters;
  bool needs_library = false;
};

// Nothing if the formula is too large for one kernel.
std::optional<FormulaKernel> GenerateKernel(Grid& grid, const Plan& plan);

}  // namespace quern::formula
