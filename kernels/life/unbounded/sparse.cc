// The plane is cut into tiles of 48 by 48 cells, which advance eight generations in each step. If a
// step changes neither a tile nor its halo, the next will not change the tile either, so it is
// inactive until a neighbour changes. Empty areas, still lifes and oscillators of period 2, 4 and 8
// therefore cost nothing.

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
// The tiles stepped between checks of the clock, and the fewest that are worth another thread.
constexpr size_t kBatchTiles = 8192;
constexpr size_t kShareTiles = 256;

class SparseSimulation final : public Simulation {
 public:
  SparseSimulation(std::shared_ptr<const CpuRule> rule, ThreadPool* threads)
      : cpu_rule_(std::move(rule)),
        planes_(cpu_rule_->planes),
        threads_(threads),
        tiles_(planes_) {}

  Algorithm algorithm() const override { return Algorithm::kSparse; }

  void Clear() override {
    tiles_ = TileMap(planes_);
    active_ = {};
    changes_ = {};
    last_step_ = 0;
    tiles_after_cleanup_ = 0;
  }

 private:
  absl::Status Import(const Board& board) override {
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

  absl::StatusOr<Board> Export() override {
    TreeBuilder builder(planes_, origin_);
    LeafRows rows;
    for (TileMap::Id id = 1; id < tiles_.end(); ++id) {
      YieldAfter();
      if (OccupiedNeighbourMask(planes_, tiles_.cells(id)) == 0) continue;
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
      const PatchStep step{left < kPatchHalo ? static_cast<int>(left.get_ui()) : kPatchHalo,
                           BitOf(generation, 0) == 1};
      if (changes_.empty()) RETURN_IF_ERROR(ActivateFor(step));
      if (active_.empty()) {
        generation = goal - left % step.generations;
        continue;
      }
      StepBatch(step);
      if (changes_.size() < active_.size()) continue;
      for (const TileMap::Id id : active_) {
        tiles_.Flip(id);
        tiles_[id].is_active = false;
      }
      generation += step.generations;
      RETURN_IF_ERROR(ActivateAroundChanges());
    } while (generation < goal && Clock::now() < deadline);
    return absl::OkStatus();
  }

  // A tile that one step left unchanged may change in a step of another length or parity, so in
  // that case this activates every occupied tile.
  absl::Status ActivateFor(PatchStep step) {
    const bool differs = std::exchange(last_step_, step.generations) != step.generations ||
                         (rule_.transition.alternates() && step.generations % 2 == 1);
    for (TileMap::Id id = 1, end = tiles_.end(); differs && id < end; ++id) {
      RETURN_IF_ERROR(Activate(id, OccupiedNeighbourMask(planes_, tiles_.cells(id))));
    }
    return absl::OkStatus();
  }

  // Activates the tile `around[i]` for each bit i of `neighbour_mask`, creating it if need be.
  absl::Status Activate(TileMap::Id id, unsigned neighbour_mask) {
    YieldAfter();
    for (; neighbour_mask != 0; neighbour_mask &= neighbour_mask - 1) {
      const int i = std::countr_zero(neighbour_mask);
      TileMap::Id neighbour = tiles_[id].around[i];
      if (neighbour == 0) {
        ASSIGN_OR_RETURN(neighbour,
                         tiles_.TileAt(tiles_[id].x + i % 3 - 1, tiles_[id].y + i / 3 - 1));
      }
      if (!std::exchange(tiles_[neighbour].is_active, true)) active_.push_back(neighbour);
    }
    return absl::OkStatus();
  }

  void StepBatch(PatchStep step) {
    const size_t first = changes_.size();
    changes_.resize(std::min(active_.size(), first + kBatchTiles));
    const auto step_tiles = [&](size_t from, size_t to) {
      std::array<const uint64_t*, 9> cells;
      for (size_t i = from; i < to; ++i) {
        const TileMap::Id id = active_[i];
        for (size_t j = 0; j < cells.size(); ++j) cells[j] = tiles_.cells(tiles_[id].around[j]);
        changes_[i] = {id, StepTile(*cpu_rule_, step, cells, tiles_.spare_cells(id))};
      }
    };
    const size_t count = changes_.size() - first;
    const size_t shares =
        threads_ == nullptr ? 0 : std::min(count / kShareTiles, 4 * threads_->size());
    if (shares < 2) return step_tiles(first, first + count);
    threads_->ParallelFor(shares, [&](size_t share, size_t) {
      step_tiles(first + count * share / shares, first + count * (share + 1) / shares);
    });
  }

  absl::Status ActivateAroundChanges() {
    active_.clear();
    for (const auto [id, neighbour_mask] : changes_) RETURN_IF_ERROR(Activate(id, neighbour_mask));
    changes_.clear();
    // Spaceships leave a trail of empty tiles, so remove those whenever the map has doubled.
    if (tiles_.size() <= 2 * tiles_after_cleanup_) return absl::OkStatus();
    for (TileMap::Id id = 1; id < tiles_.end(); ++id) {
      YieldAfter();
      if (tiles_[id].around[TileMap::kSelf] == id && !tiles_[id].is_active &&
          OccupiedNeighbourMask(planes_, tiles_.cells(id)) == 0) {
        tiles_.Remove(id);
      }
    }
    tiles_after_cleanup_ = std::max<size_t>(tiles_.size(), tiles_.end() / 2);
    return absl::OkStatus();
  }

  struct Change {
    TileMap::Id id;
    unsigned neighbour_mask;
  };

  const std::shared_ptr<const CpuRule> cpu_rule_;
  const int planes_;
  ThreadPool* const threads_;

  Rule rule_;
  Point origin_;  // The corner of tile (0, 0).
  TileMap tiles_;
  std::vector<TileMap::Id> active_;
  std::vector<Change> changes_;  // For the active tiles that have been stepped so far.
  int last_step_ = 0;
  size_t tiles_after_cleanup_ = 0;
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
  // Two buffers a tile, in storage that may just have doubled, and the links between tiles.
  return SparseTiles(board) *
         (4.0 * kTileSide * sizeof(uint64_t) * board.rule.transition.planes() + 200);
}

}  // namespace quern::life
