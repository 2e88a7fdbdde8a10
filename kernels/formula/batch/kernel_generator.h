#pragma once

// Generates the GPU source that computes one row of a BatchPlan.

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "kernels/formula/batch/batch_plan.h"

namespace quern::formula {

// A kernel argument that is computed for a step when the executor starts.
struct StepArgument {
  enum class Kind : uint8_t {
    kConstant,
    kReciprocal,  // A constant's reciprocal, as divide_by_constant takes it.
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
  // A ColumnId stands for the column's cells, and a TermSource for its aggregate tree.
  using Parameter = std::variant<double, int64_t, ColumnId, TermSource, StepArgument>;

  std::string source;
  std::vector<Parameter> parameters;
  bool needs_library = false;
};

// Returns nothing if the formula is too large for one kernel.
std::optional<FormulaKernel> GenerateKernel(Grid& grid, const BatchPlan& plan);

}  // namespace quern::formula
