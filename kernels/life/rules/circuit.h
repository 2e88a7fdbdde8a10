#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/life/rules/rule.h"
#include "kernels/life/rules/synthesis.h"

namespace quern::life {

// One generation of a rule as gates. Applied to words, it steps a cell in each bit.
struct Circuit {
  // The inputs are the nine cells of a block in the order of its bits, and the centre's planes
  // after the first.
  static constexpr Signal kFirstAge = 9;
  static constexpr Signal kInputs = kFirstAge + kMaxPlanes - 1;
  // The first gates give the ones and the twos of each row's sum. A kernel that runs down a board
  // has those already.
  static constexpr size_t kRowSumGates = 6;

  std::vector<Gate> gates;
  std::vector<Signal> outputs;  // A different gate for each plane.

  // `effort` is that of Synthesise.
  static Circuit For(const Transition& transition, bool is_odd, int64_t effort);

  // The indices of the gates that the outputs depend on, in order.
  std::vector<size_t> UsedGates() const;
  // How many of those are not row sums.
  size_t Cost() const;
};

// A rule for a GPU: rule.cl, and the function next_cells that it describes.
struct RuleSource {
  static RuleSource For(const Transition& transition);

  std::string text;
  size_t gates = 0;
};

}  // namespace quern::life
