#pragma once

// Compiles a rule to a Boolean circuit, and that to GPU source.

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/life/rules/rule.h"
#include "kernels/life/rules/synthesis.h"

namespace quern::life {

// One generation of a rule as gates. Applied to words, it steps a cell in each bit.
struct Circuit {
  // The inputs are the nine cells of a configuration in the order of its bits, followed by the bits
  // of the centre cell's age (its planes after the first).
  static constexpr Signal kFirstAge = 9;
  static constexpr Signal kInputs = kFirstAge + kMaxPlanes - 1;
  // The first gates give the two bits of each row's sum. A kernel that runs down a board has
  // already computed those.
  static constexpr size_t kRowSumGates = 6;

  std::vector<Gate> gates;
  std::vector<Signal> outputs;  // A different gate for each plane.

  // `effort` is passed to Synthesise.
  static Circuit For(const Transition& transition, bool is_odd, int64_t effort);

  // The indices of the gates that the outputs depend on, in order.
  std::vector<size_t> UsedGates() const;
  // The number of used gates, not counting the row sums.
  size_t Cost() const;
};

// A rule for a GPU: rule.cl, and the function next_cells that it describes.
struct RuleSource {
  static RuleSource For(const Transition& transition);

  std::string text;
  size_t gates = 0;
};

}  // namespace quern::life
