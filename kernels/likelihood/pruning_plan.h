#pragma once

#include <cstdint>
#include <vector>

#include "kernels/likelihood/model/model.h"
#include "kernels/likelihood/pruning.h"
#include "kernels/likelihood/tree.h"

namespace quern::likelihood {

// A tree as a program for the stack machine of pruning.h.
struct PruningPlan {
  std::vector<Step> steps;
  // At most log2 of the number of taxa, because the child that needs most stack goes first.
  uint32_t stack_depth = 0;
  // Whether the states of one vector may drift further apart than a double reaches, as at a node
  // with dozens of children. Rescaling cannot help then, so the tree is pruned in logarithms.
  bool needs_logarithms = false;
};

// Plans trees for one model. Kernels never test for underflow: the planner bounds how small each
// value can get, and asks for rescaling only where that bound requires it.
class Planner {
 public:
  explicit Planner(const Model& model);

  PruningPlan Plan(const Tree& tree) const;

 private:
  // Every transition probability over the branch that is not 0 is at least 2^-result.
  int BitsLostOver(double length) const;

  double slowest_category_;  // Of those with a rate above 0.
  double slowest_change_;    // The least entry of the rate matrix above 0.
  double fastest_exit_;      // The greatest total rate out of a state.
  int longest_path_;         // How many changes it can take to reach a state.
};

}  // namespace quern::likelihood
