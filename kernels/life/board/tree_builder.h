#pragma once

// Ways to make a Tree: from leaves, from runs of cells, from a raster, or by cropping another.

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "kernels/life/board/raster.h"
#include "kernels/life/board/tree.h"

namespace quern::life {

// Makes a tree from its leaves, in any order. Finish reports the first failure.
class TreeBuilder {
 public:
  // Leaf (0, 0) has its top-left corner at `origin`.
  TreeBuilder(int planes, Point origin) : store_(planes), origin_(std::move(origin)) {}

  // Call at most once for each (x, y).
  void Add(int64_t x, int64_t y, const uint16_t* rows);
  absl::StatusOr<Tree> Finish() &&;

 private:
  struct Placed {
    int64_t x;
    int64_t y;
    SquareId id;
  };

  NodeStore store_;
  Point origin_;
  std::vector<Placed> squares_;
  absl::Status status_;
};

// Makes a tree from runs that do not overlap, in any order.
class Canvas {
 public:
  // Enough to cover a square of 32,768 cells a side.
  static constexpr size_t kMaxLeaves = size_t{1} << 22;

  // Runs are placed relative to `origin`.
  Canvas(int planes, const Point& origin);

  absl::Status Add(const Run& run);
  absl::StatusOr<Tree> Finish() &&;

 private:
  absl::StatusOr<uint16_t*> LeafAt(int64_t x, int64_t y);

  const int planes_;
  const Point corner_;
  const int64_t dx_;
  const int64_t dy_;
  absl::flat_hash_map<std::pair<int64_t, int64_t>, size_t> offsets_;  // Into rows_.
  HostBuffer rows_;
};

absl::StatusOr<Tree> TreeOf(const Raster& raster);

// The cells that lie within `window`.
absl::StatusOr<Tree> Crop(const Tree& tree, const Box& window);

}  // namespace quern::life
