#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kernels/formula/cells/tally.h"

namespace quern::formula {

inline constexpr size_t kMaxScalarArguments = 3;

// A function or an operator. Each is written once, under cells/; this tells the parser, the kernel
// generator and the CPU how to call it.
struct Function {
  enum class Form : uint8_t {
    kNumeric,    // Takes numbers. The first error among its arguments is its result.
    kTest,       // Takes cells and gives a logical or an error.
    kChoice,     // Takes cells and gives one of them or an error.
    kText,       // Takes cells and builds text, which only the host can.
    kAggregate,  // Folds any number of ranges and values into a Tally, and finishes that.
  };

  std::string_view name;
  Form form;
  std::string_view symbol;  // Its name in kernels.
  size_t arity = 0;
  // For a last argument that may be left out.
  std::optional<double> default_argument;

  // The result for one row, with every conversion and check. Not for aggregates.
  double (*evaluate)(Texts texts, const double* arguments) = nullptr;

  // A numeric function's result is not finite whenever one of its first so many arguments is not,
  // so kernels need not check those.
  size_t transparent_arguments = 0;
  bool orders_text = false;

  int fold = 0;
  double (*finish)(Tally tally) = nullptr;
};

std::span<const Function> AllFunctions();

// `name` is in upper case. Null if there is none.
const Function* FindFunction(std::string_view name);

}  // namespace quern::formula
