// The plane is cut into tiles of 48 by 48 cells, which go eight generations at a stride. If neither
// a tile nor its halo changed in one stride, it will not change in the next, and it sleeps until a
// neighbour wakes it. So empty areas, still lifes and periods of 2, 4 and 8 cost nothing.

#include "kernels/life/unbounded/sparse.h"

#include <algorithm>
#include <bit>

#include "base/arithmetic.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "kernels/life/board/tree_builder.h"
#include "kernels/life/unbounded/tile_map.h"

namespace quern::life {
namespace {

constexpr int kLeavesAcross = kTileSide / kLeafSide;
constexpr size_t kMaxSideBits = 60;
// Tiles between looks at the clock, and the fewest that are worth another thread.
constexpr size_t kBatchTiles = 8192;
constexpr size_t kShareTiles = 256;

class SparseSimulation final : public Simulation {
 public:
  SparseSimulation(std::shared_ptr<const CpuRule> rule, ThreadPool* threads)
      : cpu_rule_(std::move(rule)),
        planes_(cpu_rule_->planes),
        threads_(threads),
        tiles_(planes_) {}

  Method method() const override { return Method::kSparse; }

  void Clear() override {
    tiles_ = TileMap(planes_);
    awake_ = {};
    changes_ = {};
    last_stride_ = 0;
    tiles_after_sweep_ = 0;
  }

 private:
  absl::Status Open(const Board& board) override {
    Clear();
    const Box bounds = board.Bounds();
    if (const double bytes = SparseBytes(board); bytes > HostBuffer::limit()) {
      return WithContext(OutOfMemory("host", bytes, HostBuffer::limit()), "use HashLife");
    }
    rule_ = board.rule;
    origin_ = LatticeCorner(bounds.left, bounds.top, kLeafLevel);
    ASSIGN_OR_RETURN(const Tree tree, board.AsTree());
    absl::Status status;
    tree.ForEachRow(kLeafLevel, [&](int64_t y, std::span<const Tree::Placed> leaves) {
      for (const auto [x, id] : leaves) status.Update(AddLeaf(x, y, tree.leaf(id)));
    });
    return status;
  }

  absl::Status AddLeaf(int64_t x, int64_t y, const uint16_t* rows) {
    YieldAfter();
    ASSIGN_OR_RETURN(const TileMap::Id id, tiles_.TileAt(x / kLeavesAcross, y / kLeavesAcross));
    for (int i = 0; i < planes_ * kLeafSide; ++i) {
      tiles_.cells(id)[WordOf(i, y % kLeavesAcross)] |= uint64_t{rows[i]}
                                                        << x % kLeavesAcross * kLeafSide;
    }
    return absl::OkStatus();
  }

  // The word of a tile that holds row `i` of a leaf's planes.
  static size_t WordOf(int i, int64_t leaf_y) {
    return i / kLeafSide * kTileSide + leaf_y * kLeafSide + i % kLeafSide;
  }

  absl::StatusOr<Board> Pack() override {
    TreeBuilder builder(planes_, origin_);
    LeafRows rows;
    for (TileMap::Id id = 1; id < tiles_.end(); ++id) {
      YieldAfter();
      if (ReachOfTile(planes_, tiles_.cells(id)) == 0) continue;
      for (int y = 0; y < kLeavesAcross; ++y) {
        for (int x = 0; x < kLeavesAcross; ++x) {
          for (int i = 0; i < planes_ * kLeafSide; ++i) {
            rows[i] = tiles_.cells(id)[WordOf(i, y)] >> x * kLeafSide;
          }
          builder.Add(kLeavesAcross * tiles_[id].x + x, kLeavesAcross * tiles_[id].y + y,
                      rows.data());
        }
      }
    }
    ASSIGN_OR_RETURN(Tree tree, std::move(builder).Finish());
    return Board{rule_, generation(), std::move(tree)};
  }

  absl::Status Advance(const mpz_class& goal, Clock::time_point deadline,
                       mpz_class& generation) override {
    mpz_class left;
    do {
      left = goal - generation;
      const Stride stride{left < kPatchHalo ? static_cast<int>(left.get_ui()) : kPatchHalo,
                          BitOf(generation, 0) == 1};
      if (changes_.empty()) RETURN_IF_ERROR(WakeFor(stride));
      if (awake_.empty()) {
        generation = goal - left % stride.generations;
        continue;
      }
      StepBatch(stride);
      if (changes_.size() < awake_.size()) continue;
      for (const TileMap::Id id : awake_) {
        tiles_.Flip(id);
        tiles_[id].is_awake = false;
      }
      generation += stride.generations;
      RETURN_IF_ERROR(WakeAroundChanges());
    } while (generation < goal && Clock::now() < deadline);
    return absl::OkStatus();
  }

  // What one stride left unchanged, a different one may not.
  absl::Status WakeFor(Stride stride) {
    const bool differs = std::exchange(last_stride_, stride.generations) != stride.generations ||
                         (rule_.transition.alternates() && stride.generations % 2 == 1);
    for (TileMap::Id id = 1, end = tiles_.end(); differs && id < end; ++id) {
      RETURN_IF_ERROR(Wake(id, ReachOfTile(planes_, tiles_.cells(id))));
    }
    return absl::OkStatus();
  }

  // Bit i of `reach` stands for the tile `around[i]`.
  absl::Status Wake(TileMap::Id id, unsigned reach) {
    YieldAfter();
    for (; reach != 0; reach &= reach - 1) {
      const int i = std::countr_zero(reach);
      TileMap::Id woken = tiles_[id].around[i];
      if (woken == 0) {
        ASSIGN_OR_RETURN(woken, tiles_.TileAt(tiles_[id].x + i % 3 - 1, tiles_[id].y + i / 3 - 1));
      }
      if (!std::exchange(tiles_[woken].is_awake, true)) awake_.push_back(woken);
    }
    return absl::OkStatus();
  }

  void StepBatch(Stride stride) {
    const size_t first = changes_.size();
    changes_.resize(std::min(awake_.size(), first + kBatchTiles));
    const auto step = [&](size_t from, size_t to) {
      std::array<const uint64_t*, 9> cells;
      for (size_t i = from; i < to; ++i) {
        const TileMap::Id id = awake_[i];
        for (size_t j = 0; j < cells.size(); ++j) cells[j] = tiles_.cells(tiles_[id].around[j]);
        changes_[i] = {id, StepTile(*cpu_rule_, stride, cells, tiles_.spare_cells(id))};
      }
    };
    const size_t count = changes_.size() - first;
    const size_t shares =
        threads_ == nullptr ? 0 : std::min(count / kShareTiles, 4 * threads_->size());
    if (shares < 2) return step(first, first + count);
    threads_->ParallelFor(shares, [&](size_t share, size_t) {
      step(first + count * share / shares, first + count * (share + 1) / shares);
    });
  }

  absl::Status WakeAroundChanges() {
    awake_.clear();
    for (const auto [id, reach] : changes_) RETURN_IF_ERROR(Wake(id, reach));
    changes_.clear();
    // Spaceships leave a trail of empty tiles.
    if (tiles_.size() <= 2 * tiles_after_sweep_) return absl::OkStatus();
    for (TileMap::Id id = 1; id < tiles_.end(); ++id) {
      YieldAfter();
      if (tiles_[id].around[TileMap::kSelf] == id && !tiles_[id].is_awake &&
          ReachOfTile(planes_, tiles_.cells(id)) == 0) {
        tiles_.Remove(id);
      }
    }
    tiles_after_sweep_ = std::max<size_t>(tiles_.size(), tiles_.end() / 2);
    return absl::OkStatus();
  }

  struct Change {
    TileMap::Id id;
    unsigned reach;
  };

  const std::shared_ptr<const CpuRule> cpu_rule_;
  const int planes_;
  ThreadPool* const threads_;

  Rule rule_;
  Point origin_;  // The corner of tile (0, 0).
  TileMap tiles_;
  std::vector<TileMap::Id> awake_;
  std::vector<Change> changes_;  // Of the awake tiles that have had their stride.
  int last_stride_ = 0;
  size_t tiles_after_sweep_ = 0;
};

}  // namespace

std::unique_ptr<Simulation> MakeSparseSimulation(std::shared_ptr<const CpuRule> rule,
                                                 ThreadPool* threads) {
  return std::make_unique<SparseSimulation>(std::move(rule), threads);
}

double SparseTiles(const Board& board) {
  const Box bounds = board.Bounds();
  if (BitWidth(bounds.longer_side()) > kMaxSideBits) return INFINITY;
  const double covering =
      (bounds.width.get_d() / kTileSide + 2) * (bounds.height.get_d() / kTileSide + 2);
  return std::min(covering, board.tree() != nullptr ? board.tree()->occupied_leaves()
                                                    : board.Population().get_d());
}

double SparseBytes(const Board& board) {
  // Two sides, in storage that has just doubled, and the links.
  return SparseTiles(board) *
         (4.0 * kTileSide * sizeof(uint64_t) * board.rule.transition.planes() + 200);
}

}  // namespace quern::life
