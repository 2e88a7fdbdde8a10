#pragma once

// The quadtree form of a pattern, as an immutable value that needs no NodeStore.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "backends/resident_data.h"
#include "kernels/life/board/box.h"
#include "kernels/life/board/node_store.h"

namespace quern::life {

// The highest level of a pattern that is read in. It bounds the depth of recursion.
inline constexpr int kMaxLevel = 10'000;

// Every root is centred on (0, kLatticeTop), as in Golly's macrocell files, so all squares of one
// level lie on one lattice. LatticeCorner gives the top-left corner of the square that holds a
// cell.
inline constexpr int kLatticeTop = 1;
Point LatticeCorner(const mpz_class& x, const mpz_class& y, int level);

// A pattern of any size, in which equal squares are stored once. Each level has its own ids, of
// which 0 is the empty square. Copies share their storage.
class Tree {
 public:
  static absl::StatusOr<Tree> Of(NodeStore& store, Square root);
  // Copies the squares into `store`, and returns the root.
  absl::StatusOr<Square> AddTo(NodeStore& store) const;

  static absl::StatusOr<Tree> Load(ArchiveReader& archive);
  absl::Status Save(ArchiveWriter& archive) const;

  int planes() const { return planes_; }
  Square root() const {
    return {population_ == 0 ? 0U : 1U, kLeafLevel + static_cast<int>(level_ends_.size())};
  }
  std::span<const Quadrants> nodes(int level) const;
  SquareId leaf_count() const { return leaves_.size() / kLeafSide / planes_; }
  const uint16_t* leaf(SquareId id) const { return &leaves_[size_t{id} * kLeafSide * planes_]; }
  // A mask of the cells in one row of a leaf that are not dead.
  unsigned OccupiedIn(SquareId leaf, int row) const;

  const mpz_class& population() const { return population_; }
  const Box& bounds() const { return bounds_; }
  // The number of non-empty leaves, counting every occurrence. May be infinity.
  double occupied_leaves() const { return occupied_leaves_; }
  size_t bytes() const { return nodes_.size_bytes() + leaves_.size_bytes(); }

  struct Placed {
    int64_t x;
    SquareId id;
  };

  // Visits the non-empty squares of `level`, a row at a time from the top, and from the left within
  // a row. Coordinates count squares from the one that holds the top-left corner of bounds(). The
  // level must be below the root's, and the bounds must span fewer than 2^62 squares.
  void ForEachRow(int level,
                  absl::FunctionRef<void(int64_t y, std::span<const Placed>)> visit) const;

 private:
  Tree() = default;

  absl::Status ComputeStats();
  void CountCells();
  mpz_class FindEdge(int axis, bool is_far) const;

  int planes_ = 1;
  std::shared_ptr<const ResidentData> node_storage_;
  std::shared_ptr<const ResidentData> leaf_storage_;
  // Where each level ends in `nodes_`, from the root down.
  std::vector<uint64_t> level_ends_;
  std::span<const Quadrants> nodes_;
  std::span<const uint16_t> leaves_;

  mpz_class population_;
  Box bounds_;
  double occupied_leaves_ = 0;
};

}  // namespace quern::life
