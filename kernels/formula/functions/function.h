#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/formula/functions/tally.h"

namespace quern::formula {

// The most arguments that a function of cells, numbers or strips takes.
inline constexpr size_t kMaxScalarArguments = 8;

struct Parameter {
  enum class Kind : uint8_t {
    kValue,   // x
    kNumber,  // x#  Converted to a number first, which numeric functions do anyway.
    kStrict,  // x!  The same, but a logical is #VALUE!.
    kFlag,    // x?  Converted as a condition, to 0 or 1.
    kRange,   // x[]
    kArray,   // x{} A range, within which operations on ranges give arrays.
  };

  bool takes_range() const { return kind >= Kind::kRange; }

  std::string_view name;
  Kind kind = Kind::kValue;
  bool is_date = false;  // @x  The function sees it as counted from 1900, whatever the workbook.
  // x=1 is the formula for an argument that is left out, which may use those before it. With x:=1
  // it also serves for one that is empty. x= stays out.
  std::optional<std::string_view> fallback;
  bool fills_empty = false;
  bool repeats = false;  // x... All such come last, and repeat together.
};

enum class Role : uint8_t {
  // These have `evaluate`.
  kNumeric,     // Takes numbers. The first error among its arguments is its result.
  kConversion,  // Takes a cell and gives a number or an error.
  kTest,        // Takes cells and gives a logical or an error.
  kIf,
  kIfError,
  kText,  // Reads or builds text, which only the host can.

  kFold,         // Has `fold` and `finish`.
  kConditional,  // The same, for values that are followed by ranges and their criteria.
  kSeries,       // Has `evaluate_series`.
  kOrder,        // `fold` is such as ORDER_SMALL.
  kMatch,
  kSumProduct,
  kJoin,
  kList,  // The cells of all its arguments, as one array.

  // These work on references.
  kIndex,
  kOffset,
  kReshape,    // The first, with the size of the second.
  kSpan,       // The : operator.
  kIntersect,  // The one cell that lies in the formula's own row or column.
  kRow,
  kColumn,
  kRows,
  kColumns,

  // The parser rewrites these as other functions.
  kDefined,  // As `definition`.
  kIfs,
  kSwitch,
  kChoose,
  kConcatenate,
  kLet,
  kRandom,
  kSheets,  // The same area of several sheets, which become arguments of the function around it.
};

struct SeriesArgument {
  double number = 0;
  Strip strip{};
};

// A function or an operator. Each is written once, in this folder; this tells the parser, the
// kernel generator and the CPU how to call it.
struct Function {
  // `usage` is such as "STDEV|STDEV.S(values[]...)". Names in lower case are for definitions only.
  Function(std::string_view usage, Role role);

  std::string_view name() const { return names.front(); }
  bool is_public() const;
  bool is_scalar() const { return role <= Role::kText; }
  const Parameter& ParameterFor(size_t argument) const;
  bool Takes(size_t arguments) const;
  // Such as "ROUND(x, [digits])".
  std::string Signature() const;

  std::vector<std::string_view> names;
  std::vector<Parameter> parameters;
  Role role;
  std::string_view family;
  std::string_view symbol;     // Its name in kernels.
  bool is_in_library = false;  // Rather than in the core source that every kernel has.
  double cost = 1;             // In vectorised additions, roughly.

  // The result for one row, with every conversion and check.
  double (*evaluate)(Texts texts, const double* arguments) = nullptr;
  double (*evaluate_series)(const SeriesArgument* arguments) = nullptr;
  // A numeric function's result is not finite whenever one of its first so many arguments is not,
  // so kernels need not check those.
  size_t transparent_arguments = 0;
  bool orders_text = false;
  bool gives_date = false;  // Counted from 1900, whatever the workbook.

  int fold = 0;
  double (*finish)(const Tally& tally) = nullptr;

  std::string_view definition;
};

// Grouped by family.
std::span<const Function> AllFunctions();

// Null if there is none. Letter case matters.
const Function* FindFunction(std::string_view name);

}  // namespace quern::formula
