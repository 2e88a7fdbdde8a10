#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/arrays/elements/primitives.h"
#include "kernels/arrays/steps.h"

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
  kElement,     // Of the type that the step names.
  kDifference,  // Between two such elements.
  kFormula,     // Always the last.
};

// What a result takes its type, or the bound on its length, from.
enum class Source : uint8_t {
  kFirst,  // The first array.
  kSecond,
  kArgument,  // The type that the step names, or its first number.
  kFormula,   // f64, or the arrays that the formula reads.
  kIndex,     // i64, or one element.
};

struct Result {
  Source type, length;
  bool only_moves = false;  // Its elements are those of the array that gives its type.
};

// A step as it runs.
struct Call {
  Primitives& on;
  const Step& step;
  std::vector<Array> in;  // Its arrays, and last what its formula gave.
};

// What a step can do. This tells the parser its form, and the engine how to run it.
struct Operation {
  std::string_view usage;
  std::vector<Parameter> parameters;
  size_t required;
  std::vector<Result> results;
  absl::StatusOr<std::vector<Array>> (*run)(const Call& call);
  // Compiles what `run` needs besides passes, for arrays of these types.
  absl::Status (*prepare)(Primitives& on, const Step& step, std::span<const int> types) = nullptr;
  absl::Status (*check)(const Step& step) = nullptr;
  size_t optional_together = 0;  // So many parameters after the required ones come all or none.

  std::string_view name() const { return usage.substr(0, usage.find('(')); }
  // Whether its formula gives a u32 flag for each element, instead of a number.
  bool takes_condition() const { return usage.ends_with("condition)"); }
  bool may_wrap() const { return usage.ends_with("wrap])"); }
  // The most that it holds for a while besides its results, for each element.
  double scratch_bytes() const;
  // The same for its check of overflow, in all. `type` is that of its last array.
  double check_bytes(const Step& step, int type, double elements) const;
};

std::span<const Operation> AllOperations();
// Null if there is none.
const Operation* FindOperation(std::string_view name);
std::string OperationNames();

}  // namespace quern::arrays
