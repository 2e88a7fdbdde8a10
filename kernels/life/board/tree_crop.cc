// Crops a quadtree to a window. An edge of the window crosses all squares of one level at the same
// offset. So a square's cropped form depends only on which edges cross it, and can be memoised.

#include <tuple>

#include "base/work_context.h"
#include "kernels/life/board/tree_builder.h"

namespace quern::life {
namespace {

class Cropper {
 public:
  // `window` lies within the root.
  Cropper(const Tree& tree, const Box& window) : tree_(tree), store_(tree.planes()) {
    const mpz_class half = mpz_class(1) << (tree.root().level - 1);
    const mpz_class left = window.left + half;
    const mpz_class top = window.top - kLatticeTop + half;
    edges_ = {left, top, left + window.width - 1, top + window.height - 1};
  }

  absl::StatusOr<Tree> Finish() && {
    const SquareId root = Crop(tree_.root().level, tree_.root().id, (1 << edges_.size()) - 1);
    RETURN_IF_ERROR(status_);
    return Tree::Of(store_, {root, tree_.root().level});
  }

 private:
  enum Edge { kLeft, kTop, kRight, kBottom };

  // Bit e of `cuts` says that edge e runs through the square.
  SquareId Crop(int level, SquareId id, unsigned cuts) {
    if (id == 0) return 0;
    YieldAfter();
    if (const auto known = cropped_.find({level, id, cuts}); known != cropped_.end()) {
      return known->second;
    }
    Quadrants quadrants{};
    for (int i = 0; i < 4 && level > kLeafLevel; ++i) {
      unsigned cuts_of_quadrant = 0;
      bool is_outside = false;
      for (int edge = kLeft; edge <= kBottom; ++edge) {
        if ((cuts >> edge & 1) == 0) continue;
        const int beyond = (i >> edge % 2 & 1) - BitOf(edges_[edge], level - 1);
        is_outside = is_outside || beyond == (edge < kRight ? -1 : 1);
        cuts_of_quadrant |= unsigned{beyond == 0} << edge;
      }
      if (!is_outside) quadrants[i] = Crop(level - 1, tree_.nodes(level)[id][i], cuts_of_quadrant);
    }
    return Memoise(level, id, cuts, quadrants);
  }

  // Not inlined, to keep the recursion's stack frames small.
  [[gnu::noinline]] SquareId Memoise(int level, SquareId id, unsigned cuts,
                                     const Quadrants& quadrants) {
    if (status_.ok()) status_ = store_.Reserve(1);
    SquareId& result = cropped_[{level, id, cuts}];
    if (!status_.ok()) return result;
    return result = level == kLeafLevel ? CropLeaf(id, cuts) : store_.Join(quadrants, level);
  }

  SquareId CropLeaf(SquareId id, unsigned cuts) {
    const auto lines_between = [&](Edge first, Edge last) {
      const unsigned from = cuts >> first & 1 ? edges_[first].get_ui() % kLeafSide : 0;
      const unsigned to = cuts >> last & 1 ? edges_[last].get_ui() % kLeafSide : kLeafSide - 1;
      return (2U << to) - (1U << from);
    };
    const unsigned columns = lines_between(kLeft, kRight);
    const unsigned kept_rows = lines_between(kTop, kBottom);
    LeafRows rows;
    for (size_t i = 0; i < store_.leaf_rows(); ++i) {
      rows[i] = kept_rows >> i % kLeafSide & 1 ? tree_.leaf(id)[i] & columns : 0;
    }
    return store_.AddLeaf(rows.data());
  }

  const Tree& tree_;
  std::array<mpz_class, 4> edges_;  // Inclusive, and relative to the root's corner.
  NodeStore store_;
  absl::flat_hash_map<std::tuple<int, SquareId, unsigned>, SquareId> cropped_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Tree> Crop(const Tree& tree, const Box& window) {
  const Box kept = Intersection(window, tree.bounds());
  if (kept == tree.bounds()) return tree;
  if (kept.empty()) return TreeBuilder(tree.planes(), {}).Finish();
  return Cropper(tree, kept).Finish();
}

}  // namespace quern::life
