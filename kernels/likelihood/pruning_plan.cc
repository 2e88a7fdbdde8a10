#include "kernels/likelihood/pruning_plan.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace quern::likelihood {
namespace {

// A factor is at most kRescaleBits below its own spread, so a product of two stays above
// 2^-(2 * kRescaleBits + kMaxSpreadBits), which is within a double's normal range.
constexpr int kRescaleBits = 200;
constexpr int kMaxSpreadBits = 600;

// What is certain about the entries of a partial vector that are not 0, as powers of two.
struct Range {
  int64_t floor = 0;   // None is below 2^-floor.
  int64_t spread = 0;  // None is below 2^-spread times the greatest.

  void MultiplyBy(const Range& other) {
    floor += other.floor;
    spread += other.spread;
  }
};

// The children of each node, ordered so that the stack stays shallow.
struct Families {
  std::vector<uint32_t> children;
  std::vector<uint32_t> first_child;  // Into `children`.
  uint32_t stack_depth = 0;
};

Families OrderChildren(const Tree& tree) {
  Families families;
  families.children.reserve(tree.nodes.size());
  families.first_child.resize(tree.nodes.size());
  // Vectors alive at once while a subtree is pruned, the accumulator included. Tips need none.
  std::vector<uint32_t> vectors(tree.nodes.size());
  std::vector<uint32_t> orphans;
  for (uint32_t node = 0; node < tree.nodes.size(); ++node) {
    const auto children = orphans.end() - tree.nodes[node].child_count;
    if (children != orphans.end()) {
      std::iter_swap(children,
                     std::ranges::max_element(children, orphans.end(), {},
                                              [&](uint32_t child) { return vectors[child]; }));
      vectors[node] = std::max(1U, vectors[*children]);
      for (auto later = children + 1; later != orphans.end(); ++later) {
        vectors[node] = std::max(vectors[node], vectors[*later] + 1);
      }
    }
    families.first_child[node] = families.children.size();
    families.children.insert(families.children.end(), children, orphans.end());
    orphans.erase(children, orphans.end());
    orphans.push_back(node);
  }
  families.stack_depth = vectors.back() - 1;
  return families;
}

}  // namespace

Planner::Planner(const Model& model)
    : slowest_category_(std::numeric_limits<double>::max()),
      slowest_change_(std::numeric_limits<double>::max()),
      fastest_exit_(0),
      longest_path_(std::ranges::count(model.exchangeabilities, 0) == 0 ? 1 : STATES - 1) {
  for (const RateCategory& category : model.categories) {
    if (category.rate > 0) slowest_category_ = std::min(slowest_category_, category.rate);
  }
  const double scale = 1 / model.UnscaledRate();
  for (int from = 0; from < STATES; ++from) {
    double exit = 0;
    for (int to = 0; to < STATES; ++to) {
      const double change = scale * model.Exchangeability(from, to) * model.frequencies[to];
      if (change > 0) slowest_change_ = std::min(slowest_change_, change);
      exit += change;
    }
    fastest_exit_ = std::max(fastest_exit_, exit);
  }
}

// Within a time t <= 1/fastest_exit, a given path of n changes happens with a probability of at
// least (slowest_change * t)^n / (e * n!), and no longer time makes a state's chances worse.
int Planner::BitsLostOver(double length) const {
  if (length == 0) return 0;
  const double time = std::min(length * slowest_category_, 1 / fastest_exit_);
  const double one_change = std::max(slowest_change_ * time, std::numeric_limits<double>::min());
  return longest_path_ * (2 - std::ilogb(one_change));
}

PruningPlan Planner::Plan(const Tree& tree) const {
  const Families families = OrderChildren(tree);
  PruningPlan plan{.stack_depth = families.stack_depth};
  plan.steps.reserve(tree.nodes.size());

  struct Visit {
    uint32_t node;
    uint32_t children_done = 0;
    Range product;  // Of those children.
    bool rescaled = false;
  };
  std::vector<Visit> path = {{.node = static_cast<uint32_t>(tree.nodes.size() - 1)}};
  while (true) {
    Visit& visit = path.back();
    const Tree::Node& node = tree.nodes[visit.node];
    if (visit.children_done < node.child_count) {
      path.push_back({families.children[families.first_child[visit.node] + visit.children_done]});
      continue;
    }
    if (path.size() == 1) return plan;

    Visit& parent = path[path.size() - 2];
    const int bits = BitsLostOver(node.length);
    Step step{.taxon = node.taxon, .length = node.length};
    Range factor = visit.product;
    if (node.child_count == 0) {
      step.flags = STEP_TIP;
      if (parent.children_done == 0) {
        step.flags |= STEP_START | (plan.steps.empty() ? 0 : STEP_PUSH);
      }
      factor = {.floor = bits, .spread = bits};
    } else {
      if (parent.children_done > 0) step.flags = STEP_POP;
      if (node.length > 0) {
        step.flags |= STEP_CLIMB;
        factor = {.floor = (visit.rescaled ? 1 : factor.floor) + bits, .spread = bits};
      }
    }

    parent.product.MultiplyBy(factor);
    plan.needs_logarithms |= parent.product.spread > kMaxSpreadBits;
    parent.rescaled = parent.product.floor > kRescaleBits;
    if (parent.rescaled) {
      step.flags |= STEP_RESCALE;
      parent.product.floor = parent.product.spread + 1;
    }
    plan.steps.push_back(step);
    ++parent.children_done;
    path.pop_back();
  }
}

}  // namespace quern::likelihood
