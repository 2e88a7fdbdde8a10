#pragma once

// The table of operations that a script's steps can name, such as sort and reduce.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/arrays/elements/primitives.h"
#include "kernels/arrays/script.h"

namespace quern::arrays {

enum class Parameter : uint8_t {
  kArray,
  kLikeFirst,  // An array of the first one's type.
  kIndices,    // An array of integers.
  kType,
  kFold,
  kOrder,
  kCount,
  kSeed,
  kReal,
  kElement,     // A value of the type that the step names.
  kDifference,  // The difference between two elements of that type.
  kFormula,     // Always the last.
};

// Where a result's type, or the bound on its length, comes from.
enum class ShapeSource : uint8_t {
  kFirst,  // The first array.
  kSecond,
  kArgument,  // The type that the step names, or its first number.
  kFormula,   // f64, or the arrays that the formula reads.
  kIndex,     // i64, or one element.
};

struct ResultSpec {
  ShapeSource type, length;
  // Whether it only rearranges the elements of the array that gives its type.
  bool only_rearranges = false;
};

// The arguments of a step that is being run.
struct Invocation {
  Primitives& primitives;
  const Step& step;
  // The input arrays, followed by the formula's result if there is one.
  std::vector<Array> in;
};

// Tells the parser an operation's syntax, and the engine how to run it.
struct Operation {
  std::string_view usage;
  std::vector<Parameter> parameters;
  size_t required;
  std::vector<ResultSpec> results;
  absl::StatusOr<std::vector<Array>> (*run)(const Invocation& call);
  // Compiles what `run` needs besides maps, for arrays of these types.
  absl::Status (*prepare)(Primitives& primitives, const Step& step,
                          std::span<const int> types) = nullptr;
  absl::Status (*check)(const Step& step) = nullptr;
  // This many parameters after the required ones must be given together or not at all.
  size_t optional_together = 0;

  std::string_view name() const { return usage.substr(0, usage.find('(')); }
  // Whether its formula gives a u32 flag for each element, instead of a number.
  bool takes_condition() const { return usage.ends_with("condition)"); }
  bool may_wrap() const { return usage.ends_with("wrap])"); }
  // The most temporary memory that it needs for each element.
  double scratch_bytes() const;
  // The most memory that its overflow check needs in all. `type` is that of its last array.
  double check_bytes(const Step& step, int type, double elements) const;
};

std::span<const Operation> AllOperations();
// Null if there is none.
const Operation* FindOperation(std::string_view name);
std::string OperationNames();

}  // namespace quern::arrays
