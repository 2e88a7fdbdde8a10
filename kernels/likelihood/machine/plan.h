#pragma once

// Turns a tree into the list of steps by which a kernel computes its likelihood.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/likelihood/machine/layout.h"
#include "kernels/likelihood/model/model.h"
#include "kernels/likelihood/tree.h"

namespace quern::likelihood {

// What to compute besides the sum of the log-likelihoods.
struct Wanted {
  bool patterns = false;
  bool slopes = false;
  bool marginals = false;  // Only with `patterns`.

  bool takes_two_passes() const { return slopes || marginals; }
  auto operator<=>(const Wanted&) const = default;
};

// A tree as a program for the machine of layout.h. Kernels never test for underflow: the planner
// bounds how small each value can get, and asks for rescaling where that bound requires it.
struct Traversal {
  std::vector<Step> steps;
  std::vector<Table> tables;
  uint32_t slot_count = 0;
  uint32_t slope_count = 0;
  uint32_t marginal_count = 0;
  // Whether the states of one vector may drift further apart than a double reaches, as at a node
  // with dozens of children. Rescaling cannot help then, so the vectors hold logarithms.
  bool needs_logarithms = false;
};

// Both multiply the tree's lengths by `rate` to judge them, but leave them as they are.

// Felsenstein's pruning. The child that needs most slots goes first, so there are at most log2 of
// the number of taxa.
Traversal PlanOnePass(const Tree& tree, const Model& model, double rate);

// Pruning that keeps every inner node's vector, and then a pass from the root down that meets each
// of them with the likelihood of the rest of the tree.
Traversal PlanTwoPasses(const Tree& tree, const Model& model, double rate, Wanted wanted);

}  // namespace quern::likelihood
