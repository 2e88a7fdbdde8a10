#pragma once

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

// Of patterns that come from outside. It bounds the depth of recursion.
inline constexpr int kMaxLevel = 10'000;

// Where the four quarters of every root meet, as in Golly's macrocell files. So all squares of one
// level lie on one lattice. This gives the corner of the square that holds a cell.
inline constexpr int kLatticeTop = 1;
Point LatticeCorner(const mpz_class& x, const mpz_class& y, int level);

// A pattern of any size, as a quadtree in which equal squares are stored once. Ids count from 0,
// the empty square, in each level. Copies share the squares, which never change.
class Tree {
 public:
  static absl::StatusOr<Tree> Of(NodeStore& store, Square root);
  // Gives the root.
  absl::StatusOr<Square> AddTo(NodeStore& store) const;

  static absl::StatusOr<Tree> Load(ArchiveReader& archive);
  absl::Status Save(ArchiveWriter& archive) const;

  int planes() const { return planes_; }
  Square root() const {
    return {population_ == 0 ? 0U : 1U, kLeafLevel + static_cast<int>(level_ends_.size())};
  }
  std::span<const Quarters> nodes(int level) const;
  SquareId leaf_count() const { return leaves_.size() / kLeafSide / planes_; }
  const uint16_t* leaf(SquareId id) const { return &leaves_[size_t{id} * kLeafSide * planes_]; }
  // The cells of a leaf's row that are not dead.
  unsigned OccupiedIn(SquareId leaf, int row) const;

  const mpz_class& population() const { return population_; }
  const Box& bounds() const { return bounds_; }
  // How many places have a leaf that is not empty, up to infinity.
  double occupied_leaves() const { return occupied_leaves_; }
  size_t bytes() const { return nodes_.size_bytes() + leaves_.size_bytes(); }

  struct Placed {
    int64_t x;
    SquareId id;
  };

  // Visits the rows of squares of a level below the root's from the top down, with the squares that
  // are not empty from the left. They are counted from the one that holds the corner of the bounds,
  // which must span less than 2^62 of them.
  void ForEachRow(int level,
                  absl::FunctionRef<void(int64_t y, std::span<const Placed>)> visit) const;

 private:
  Tree() = default;

  absl::Status Survey();
  void CountCells();
  mpz_class FindEdge(int axis, bool is_far) const;

  int planes_ = 1;
  std::shared_ptr<const ResidentData> node_storage_;
  std::shared_ptr<const ResidentData> leaf_storage_;
  std::vector<uint64_t> level_ends_;  // In nodes_, from the root down.
  std::span<const Quarters> nodes_;
  std::span<const uint16_t> leaves_;

  mpz_class population_;
  Box bounds_;
  double occupied_leaves_ = 0;
};

}  // namespace quern::life
