#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "kernels/formula/sheet.h"

namespace quern::formula {

struct CellsOf {
  int column;
};

struct PyramidOf {
  int column;
  int fold;

  auto operator<=>(const PyramidOf&) const = default;
};

// The definitions that fill_down.cl needs for one formula, and the values of its PARAMETERS.
//
// Literals, row offsets and lengths are all parameters. So the source depends only on the formula's
// shape and the kinds of cell that it reads, and changing a number compiles nothing.
struct FormulaKernel {
  using Parameter = std::variant<double, int64_t, CellsOf, PyramidOf>;

  std::string source;
  std::vector<Parameter> parameters;
};

// With the kernel's own, as many as the 1,024 bytes that OpenCL promises hold.
inline constexpr size_t kMaxKernelParameters = 120;

// The formula must not build text. The result is of no use if it has too many parameters.
FormulaKernel GenerateKernel(const Sheet& sheet, const Formula& formula);

}  // namespace quern::formula
