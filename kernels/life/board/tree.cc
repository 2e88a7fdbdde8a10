#include "kernels/life/board/tree.h"

#include <bit>

#include "absl/container/flat_hash_map.h"
#include "base/work_context.h"

namespace quern::life {
namespace {

// For each node, the sum of `values` over its four quadrants.
template <typename Sum, typename Value>
std::vector<Sum> SumQuadrants(std::span<const Quadrants> nodes, const std::vector<Value>& values) {
  std::vector<Sum> sums(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    YieldAfter();
    for (const SquareId quadrant : nodes[i]) sums[i] += values[quadrant];
  }
  return sums;
}

// Splits a row of squares into its upper and lower halves until they are of the level wanted.
struct RowWalk {
  const Tree& tree;
  const int wanted_level;
  const Point corner;  // Of the bounds, relative to the root's corner.
  absl::FunctionRef<void(int64_t, std::span<const Tree::Placed>)> visit;

  void Walk(int level, int64_t y, std::span<const Tree::Placed> row) const {
    YieldAfter(std::ssize(row));
    if (level == wanted_level) return visit(y, row);
    const std::span<const Quadrants> nodes = tree.nodes(level);
    const int first_x = BitOf(corner.x, level - 1);
    std::vector<Tree::Placed> half;
    for (int lower = 0; lower < 2; ++lower, half.clear()) {
      for (const auto [x, id] : row) {
        for (int right = 0; right < 2; ++right) {
          const SquareId quadrant = nodes[id][2 * lower + right];
          if (quadrant != 0) half.push_back({2 * x + right - first_x, quadrant});
        }
      }
      if (!half.empty()) Walk(level - 1, 2 * y + lower - BitOf(corner.y, level - 1), half);
    }
  }
};

}  // namespace

Point LatticeCorner(const mpz_class& x, const mpz_class& y, int level) {
  return {x >> level << level, (mpz_class(y - kLatticeTop) >> level << level) + kLatticeTop};
}

absl::StatusOr<Tree> Tree::Of(NodeStore& store, Square root) {
  RETURN_IF_ERROR(store.Reserve(1));
  ASSIGN_OR_RETURN(root, store.Trimmed(root));
  Tree tree;
  tree.planes_ = store.planes();
  std::vector<Quadrants> nodes;
  std::vector<SquareId> squares = {0, root.id};  // The store's ids for those of one level.
  for (int level = root.level; level > kLeafLevel; --level) {
    std::vector<SquareId> below = {0};
    absl::flat_hash_map<SquareId, SquareId> ids_below(squares.size());
    for (const SquareId square : squares) {
      for (SquareId& quadrant : nodes.emplace_back(store.node(square).quadrants)) {
        YieldAfter();
        if (quadrant == 0) continue;
        const auto [entry, is_new] = ids_below.try_emplace(quadrant, below.size());
        if (is_new) below.push_back(quadrant);
        quadrant = entry->second;
      }
    }
    tree.level_ends_.push_back(nodes.size());
    squares = std::move(below);
  }
  ASSIGN_OR_RETURN(HostBuffer node_copy, HostBuffer::CopyOf(nodes));
  ASSIGN_OR_RETURN(HostBuffer leaves,
                   HostBuffer::Allocate(squares.size() * store.leaf_rows() * sizeof(uint16_t)));
  for (auto next = leaves.As<uint16_t>().begin(); const SquareId leaf : squares) {
    YieldAfter();
    next = std::copy_n(store.leaf(leaf), store.leaf_rows(), next);
  }
  tree.node_storage_ = std::make_shared<ResidentData>(std::move(node_copy));
  tree.leaf_storage_ = std::make_shared<ResidentData>(std::move(leaves));
  RETURN_IF_ERROR(tree.ComputeStats());
  return tree;
}

absl::StatusOr<Square> Tree::AddTo(NodeStore& store) const {
  std::vector<SquareId> ids;
  for (SquareId id = 0; id < leaf_count(); ++id) {
    YieldAfter();
    RETURN_IF_ERROR(store.Reserve(1));
    ids.push_back(store.AddLeaf(leaf(id)));
  }
  for (int level = kLeafLevel + 1; level <= root().level; ++level) {
    const std::vector<SquareId> below = std::exchange(ids, {});
    for (const auto [a, b, c, d] : nodes(level)) {
      YieldAfter();
      RETURN_IF_ERROR(store.Reserve(1));
      ids.push_back(store.Join({below[a], below[b], below[c], below[d]}, level));
    }
  }
  return Square{ids.back(), root().level};
}

absl::StatusOr<Tree> Tree::Load(ArchiveReader& archive) {
  Tree tree;
  archive.Get(tree.planes_);
  tree.level_ends_ = archive.GetArray<std::vector<uint64_t>>();
  ASSIGN_OR_RETURN(tree.node_storage_, ResidentData::Load(archive));
  ASSIGN_OR_RETURN(tree.leaf_storage_, ResidentData::Load(archive));
  RETURN_IF_ERROR(tree.ComputeStats());
  return tree;
}

absl::Status Tree::Save(ArchiveWriter& archive) const {
  archive.Put(planes_);
  archive.PutArray(level_ends_);
  RETURN_IF_ERROR(node_storage_->Save(archive));
  return leaf_storage_->Save(archive);
}

std::span<const Quadrants> Tree::nodes(int level) const {
  const size_t depth = root().level - level;
  return nodes_.first(level_ends_[depth]).subspan(depth == 0 ? 0 : level_ends_[depth - 1]);
}

unsigned Tree::OccupiedIn(SquareId leaf, int row) const {
  unsigned cells = 0;
  for (int plane = 0; plane < planes_; ++plane) cells |= this->leaf(leaf)[plane * kLeafSide + row];
  return cells;
}

void Tree::ForEachRow(int level,
                      absl::FunctionRef<void(int64_t, std::span<const Placed>)> visit) const {
  if (population_ == 0) return;
  const mpz_class half = mpz_class(1) << (root().level - 1);
  const RowWalk walk{*this, level, {bounds_.left + half, bounds_.top - kLatticeTop + half}, visit};
  walk.Walk(root().level, 0, std::array{Placed{0, root().id}});
}

absl::Status Tree::ComputeStats() {
  ASSIGN_OR_RETURN(nodes_, node_storage_->OnHost<Quadrants>());
  ASSIGN_OR_RETURN(leaves_, leaf_storage_->OnHost<uint16_t>());
  CountCells();
  if (population_ == 0) return absl::OkStatus();
  const mpz_class half = mpz_class(1) << (root().level - 1);
  const mpz_class left = FindEdge(0, false);
  const mpz_class top = FindEdge(1, false);
  bounds_ = {left - half, top - half + kLatticeTop, FindEdge(0, true) - left + 1,
             FindEdge(1, true) - top + 1};
  return absl::OkStatus();
}

void Tree::CountCells() {
  constexpr int kLastSmallLevel = 31;
  std::vector<uint64_t> counts(leaf_count());
  std::vector<double> leaves(leaf_count(), 1);
  leaves[0] = 0;
  for (SquareId id = 0; id < leaf_count(); ++id) {
    YieldAfter();
    for (int row = 0; row < kLeafSide; ++row) counts[id] += std::popcount(OccupiedIn(id, row));
  }
  std::vector<mpz_class> large_counts;
  for (int level = kLeafLevel + 1; level <= root().level; ++level) {
    leaves = SumQuadrants<double>(nodes(level), leaves);
    if (level <= kLastSmallLevel) {
      counts = SumQuadrants<uint64_t>(nodes(level), counts);
    } else {
      large_counts = large_counts.empty() ? SumQuadrants<mpz_class>(nodes(level), counts)
                                          : SumQuadrants<mpz_class>(nodes(level), large_counts);
    }
  }
  population_ = large_counts.empty() ? mpz_class(counts.back()) : large_counts.back();
  occupied_leaves_ = leaves.back();
}

// The first (or if `is_far` the last) occupied column (axis 0) or row (axis 1), relative to the
// root's corner. Each level decides one bit of it, and only squares on that edge are followed down.
mpz_class Tree::FindEdge(int axis, bool is_far) const {
  mpz_class edge;
  std::vector<SquareId> squares = {root().id};
  std::array<std::vector<SquareId>, 2> halves;
  for (int level = root().level; level > kLeafLevel; --level) {
    for (const SquareId square : squares) {
      for (int i = 0; const SquareId quadrant : nodes(level)[square]) {
        if (quadrant != 0) halves[i >> axis & 1].push_back(quadrant);
        ++i;
      }
    }
    const bool half = halves[is_far].empty() ? !is_far : is_far;
    if (half) mpz_setbit(edge.get_mpz_t(), level - 1);
    std::ranges::sort(halves[half]);
    squares.assign(halves[half].begin(), std::ranges::unique(halves[half]).begin());
    for (std::vector<SquareId>& used : halves) used.clear();
  }
  unsigned lines = 0;
  for (const SquareId square : squares) {
    for (int row = 0; row < kLeafSide; ++row) {
      const unsigned cells = OccupiedIn(square, row);
      lines |= axis == 0 ? cells : unsigned{cells != 0} << row;
    }
  }
  return edge + (is_far ? std::bit_width(lines) - 1 : std::countr_zero(lines));
}

}  // namespace quern::life
