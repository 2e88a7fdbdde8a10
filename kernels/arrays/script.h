#pragma once

// Parses and type-checks a script, which is a list of steps over named arrays.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/arrays/elements/array.h"
#include "kernels/formula/language/formula.h"

namespace quern::arrays {

struct Operation;

inline constexpr size_t kMaxSteps = 1024;

// One line of a script, such as "k, v = sort_by_key(keys, values, descending)". Arrays are
// identified by their index in Script::slots().
struct Step {
  std::string text;
  const Operation* operation = nullptr;
  std::vector<size_t> inputs;
  std::vector<size_t> outputs;  // One for each result, named or not.

  int type = F64;  // The element type, if the step names one.
  int fold = FOLD_SUM;
  bool is_descending = false;
  bool wraps = false;  // Whether an integer that overflows wraps around, and is no error.
  // The numeric arguments: integers as they are, and others as the bits of doubles.
  std::vector<u64> numbers;

  std::optional<formula::Formula> formula;
  // The arrays that the formula reads, as its columns A, B, C and so on.
  std::vector<size_t> columns;
};

// What is known of an array before anything runs.
struct Slot {
  int type;
  uint64_t max_length;
  size_t steps_needed = 0;  // It may be freed once this many steps have run.
};

// Steps whose names and types have been checked.
class Script {
 public:
  absl::Status AddInput(const std::string& name, Array array);
  absl::Status AddStep(std::string_view text);
  // Makes the array that now has this name the next result.
  absl::Status AddResult(std::string_view name);

  // The names that the last step assigned.
  const std::vector<std::string>& last_names() const { return last_names_; }

  // The inputs have the first slots.
  const std::vector<Array>& inputs() const { return inputs_; }
  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Slot>& slots() const { return slots_; }
  const std::vector<size_t>& results() const { return results_; }

 private:
  friend class StepParser;

  std::vector<Array> inputs_;
  std::vector<Step> steps_;
  std::vector<Slot> slots_;
  std::vector<size_t> results_;
  std::map<std::string, size_t, std::less<>> names_;
  std::vector<std::string> last_names_;
};

}  // namespace quern::arrays
