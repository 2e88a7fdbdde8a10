// For each branch, "up" is the likelihood of what lies below it and "outside" that of the rest of
// the tree, both given the state at the branch's top. Their product sums to the likelihood, and
// with one jump between them it gives the derivative. Only ratios are reported, so the second pass
// may rescale freely.

#include <utility>

#include "kernels/likelihood/machine/plan.h"

namespace quern::likelihood {
namespace {

// No product of two rescaled vectors may come closer than this to the end of a double's range.
constexpr int64_t kMaxProductBits = 900;

// It holds what is known at a node from above, while that node's children are met.
constexpr u32 kDownSlot = 0;

constexpr u32 kNone = UINT32_MAX;

// A node of the tree made binary: further children hang on extra branches of length 0.
struct Fork {
  u32 left = kNone;
  u32 right = kNone;
  u32 branch = kNone;  // In the tree.
  u32 inner = kNone;   // Its number among the tree's inner nodes.
  u32 taxon = 0;
  double length = 0;
  u32 table = 0;
  u32 slot = 0;  // Holds its up vector, and later its outside vector.
  // No entry that is not 0 is below 2^-bits.
  int64_t up_bits = 0;
  int64_t outside_bits = 0;

  bool is_tip() const { return left == kNone; }
};

std::vector<Fork> MakeBinary(const Tree& tree) {
  std::vector<Fork> forks;
  std::vector<u32> orphans;
  u32 inner_nodes = 0;
  for (u32 index = 0; index < tree.nodes.size(); ++index) {
    const Tree::Node& node = tree.nodes[index];
    Fork fork{.branch = index, .taxon = node.taxon, .length = node.length};
    if (node.child_count > 0) {
      const size_t first = orphans.size() - node.child_count;
      fork.inner = inner_nodes++;
      fork.left = orphans[first];
      for (size_t middle = first + 1; middle + 1 < orphans.size(); ++middle) {
        forks.push_back({.left = fork.left, .right = orphans[middle]});
        fork.left = forks.size() - 1;
      }
      if (node.child_count > 1) fork.right = orphans.back();
      orphans.resize(first);
    }
    orphans.push_back(forks.size());
    forks.push_back(fork);
  }
  forks.back().length = 0;
  return forks;
}

class TwoPassPlanner {
 public:
  TwoPassPlanner(const Tree& tree, const Model& model, double rate, Wanted wanted)
      : model_(model), rate_(rate), wanted_(wanted), forks_(MakeBinary(tree)) {
    plan_.slot_count = spare_slot_ + 1;
    if (wanted.slopes) plan_.slope_count = tree.branch_count();
    if (wanted.marginals) plan_.marginal_count = (forks_.back().inner + 1) * model.states();
    plan_.steps.reserve(8 * forks_.size());
  }

  Traversal Make() && {
    jump_table_ = AddTable(0, TABLE_JUMP);
    for (Fork& fork : forks_) GoUp(fork);
    Add({.flags = STEP_FREQUENCIES | STEP_TOTAL | STEP_ROOT});
    for (size_t index = forks_.size(); index-- > 0;) {
      if (!forks_[index].is_tip()) GoDown(forks_[index]);
    }
    return std::move(plan_);
  }

 private:
  void Add(Step step) { plan_.steps.push_back(step); }

  u32 AddTable(double length, u32 kind) {
    plan_.tables.push_back({length, kind});
    return plan_.tables.size() - 1;
  }

  void MultiplyByUp(const Fork& fork, u32 flags = 0) {
    Add(fork.is_tip() ? Step{.flags = flags | STEP_TIP, .row = fork.taxon, .table = fork.table}
                      : Step{.flags = flags | STEP_SLOT, .slot = fork.slot});
  }

  int64_t Product(int64_t bits, int64_t other_bits) {
    plan_.needs_logarithms |= bits + other_bits > kMaxProductBits;
    return bits + other_bits + 1;
  }

  int64_t BitsAfter(const Fork& fork, int64_t bits) const {
    return fork.length > 0 ? model_.BitsLostOver(fork.length * rate_) + 1 : bits;
  }

  void GoUp(Fork& fork) {
    if (fork.is_tip()) {
      fork.table = AddTable(fork.length, TABLE_TIP);
      fork.up_bits = BitsAfter(fork, 0);
      return;
    }
    MultiplyByUp(forks_[fork.left], STEP_START);
    if (fork.right != kNone) MultiplyByUp(forks_[fork.right]);
    plan_.steps.back().flags |= STEP_RESCALE;
    if (fork.length > 0) Add({.flags = STEP_CLIMB, .table = AddTable(fork.length, TABLE_UP)});
    fork.slot = plan_.slot_count++;
    Add({.flags = STEP_STORE, .slot = fork.slot});
    fork.up_bits = BitsAfter(fork, Product(forks_[fork.left].up_bits,
                                           fork.right == kNone ? 0 : forks_[fork.right].up_bits));
  }

  void GoDown(const Fork& fork) {
    const bool is_root = &fork == &forks_.back();
    const u32 source = is_root ? STEP_FREQUENCIES : STEP_SLOT;
    Add({.flags = STEP_START | source, .slot = fork.slot});
    if (fork.length > 0) Add({.flags = STEP_CLIMB, .table = AddTable(fork.length, TABLE_DOWN)});
    Add({.flags = STEP_STORE, .slot = kDownSlot});
    const int64_t down_bits =
        is_root ? model_.frequency_bits() : BitsAfter(fork, fork.outside_bits);

    // The children need each other's up vectors, so their outside vectors go to other slots: the
    // fork's own, which is free now, and the spare one.
    Fork& left = forks_[fork.left];
    Meet(left, fork.right, down_bits, fork.slot, wanted_.marginals ? fork.inner : kNone);
    if (fork.right != kNone) {
      Fork& right = forks_[fork.right];
      Add({.flags = STEP_START | STEP_SLOT, .slot = kDownSlot});
      Meet(right, fork.left, down_bits, spare_slot_, kNone);
      if (!right.is_tip()) std::swap(right.slot, spare_slot_);
    }
    left.slot = fork.slot;
  }

  // Turns the parent's vector in the accumulator into the child's outside vector, keeps that in
  // `slot`, and reports what follows from it.
  void Meet(Fork& child, u32 sibling, int64_t down_bits, u32 slot, u32 inner) {
    if (sibling != kNone) MultiplyByUp(forks_[sibling]);
    plan_.steps.back().flags |= STEP_RESCALE;
    Add({.flags = STEP_STORE, .slot = slot});
    child.outside_bits = Product(down_bits, sibling == kNone ? 0 : forks_[sibling].up_bits);
    Product(child.outside_bits, child.up_bits);

    const bool wants_slope = wanted_.slopes && child.branch != kNone;
    if (wants_slope || inner != kNone) MultiplyByUp(child, STEP_TOTAL);
    if (inner != kNone) {
      const size_t row = REPORT_SLOPES + plan_.slope_count + inner * model_.states();
      Add({.flags = STEP_MARGINAL, .row = static_cast<u32>(row)});
    }
    if (wants_slope) {
      MultiplyByUp(child, STEP_START);
      Add({.flags = STEP_CLIMB | STEP_SLOT | STEP_SLOPE,
           .row = REPORT_SLOPES + child.branch,
           .table = jump_table_,
           .slot = slot});
    }
  }

  const Model& model_;
  const double rate_;
  const Wanted wanted_;
  std::vector<Fork> forks_;  // In post-order.
  Traversal plan_;
  u32 jump_table_ = 0;
  u32 spare_slot_ = kDownSlot + 1;
};

}  // namespace

Traversal PlanTwoPasses(const Tree& tree, const Model& model, double rate, Wanted wanted) {
  return TwoPassPlanner(tree, model, rate, wanted).Make();
}

}  // namespace quern::likelihood
