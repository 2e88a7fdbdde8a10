#include "kernels/likelihood/machine/plan.h"

#include <algorithm>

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

// The children of each node, ordered so that few slots are needed.
struct Families {
  std::vector<uint32_t> children;
  std::vector<uint32_t> first_child;  // Into `children`.
  uint32_t slot_count = 0;
};

Families OrderChildren(const Tree& tree) {
  Families families;
  families.children.reserve(tree.nodes.size());
  families.first_child.resize(tree.nodes.size());
  // Vectors alive at once while a subtree is pruned, the accumulator included. Tips need none.
  std::vector<uint32_t> vectors(tree.nodes.size());
  std::vector<uint32_t> orphans;
  orphans.reserve(tree.nodes.size());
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
    for (auto child = children; child != orphans.end(); ++child) {
      families.children.push_back(*child);
    }
    orphans.erase(children, orphans.end());
    orphans.push_back(node);
  }
  families.slot_count = vectors.back() - 1;
  return families;
}

}  // namespace

Traversal PlanOnePass(const Tree& tree, const Model& model, double rate) {
  const Families families = OrderChildren(tree);
  Traversal traversal{.slot_count = families.slot_count};
  traversal.steps.reserve(tree.nodes.size());
  traversal.tables.reserve(tree.nodes.size());

  struct Visit {
    uint32_t node;
    uint32_t children_done = 0;
    Range product;  // Of those children.
    bool rescaled = false;
  };
  std::vector<Visit> path = {{.node = static_cast<uint32_t>(tree.branch_count())}};
  uint32_t slots_in_use = 0;
  while (true) {
    Visit& visit = path.back();
    const Tree::Node& node = tree.nodes[visit.node];
    if (visit.children_done < node.child_count) {
      path.push_back({families.children[families.first_child[visit.node] + visit.children_done]});
      continue;
    }
    if (path.size() == 1) break;

    Visit& parent = path[path.size() - 2];
    const int bits = model.BitsLostOver(node.length * rate);
    Step step{.row = node.taxon, .table = static_cast<u32>(traversal.tables.size())};
    Range factor = visit.product;
    if (node.child_count == 0) {
      step.flags = parent.children_done == 0 ? STEP_START | STEP_TIP : STEP_TIP;
      if (parent.children_done == 0 && !traversal.steps.empty()) {
        step.flags |= STEP_STORE;
        step.slot = slots_in_use++;
      }
      factor = {.floor = bits, .spread = bits};
    } else {
      if (parent.children_done > 0) {
        step.flags = STEP_SLOT;
        step.slot = --slots_in_use;
      }
      if (node.length > 0) {
        step.flags |= STEP_CLIMB;
        factor = {.floor = (visit.rescaled ? 1 : factor.floor) + bits, .spread = bits};
      }
    }

    parent.product.MultiplyBy(factor);
    traversal.needs_logarithms |= parent.product.spread > kMaxSpreadBits;
    parent.rescaled = parent.product.floor > kRescaleBits;
    if (parent.rescaled) {
      step.flags |= STEP_RESCALE;
      parent.product.floor = parent.product.spread + 1;
    }
    traversal.steps.push_back(step);
    traversal.tables.push_back({node.length, node.child_count == 0 ? TABLE_TIP : TABLE_UP});
    ++parent.children_done;
    path.pop_back();
  }
  traversal.needs_logarithms |=
      path.back().product.spread + model.frequency_bits() > kMaxSpreadBits;
  traversal.steps.push_back({.flags = STEP_FREQUENCIES | STEP_TOTAL | STEP_ROOT});
  return traversal;
}

}  // namespace quern::likelihood
