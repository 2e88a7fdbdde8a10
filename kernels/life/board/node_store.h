#pragma once

// The hash-consed quadtree that HashLife works on, with its garbage collector.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernels/life/board/intern_pool.h"
#include "kernels/life/rules/rule.h"

namespace quern::life {

// A square of level k has 2^k cells a side. The smallest is a leaf, which holds the rows of each
// bit plane, with bit x for column x. Any larger one is a node, which holds the ids of its four
// quadrants.
inline constexpr int kLeafLevel = 4;
inline constexpr int kLeafSide = 1 << kLeafLevel;
using LeafRows = std::array<uint16_t, size_t{kLeafSide} * kMaxPlanes>;

// 0 is the empty square of any level.
using SquareId = uint32_t;
using Quadrants = std::array<SquareId, 4>;
enum Quadrant { kNorthWest, kNorthEast, kSouthWest, kSouthEast };

struct Square {
  SquareId id = 0;
  int level = kLeafLevel + 1;
};

// Stores squares so that equal ones have the same id. Call Reserve before adding any.
class NodeStore {
 public:
  static constexpr SquareId kUnknown = std::numeric_limits<SquareId>::max();

  struct Node {
    Quadrants quadrants;
    int level;
    // HashLife's memoised results, or kUnknown. `result` is the centre of the square after 2^(level
    // - 2) generations, and `short_result` after the shorter step that `short_step` identifies.
    SquareId result;
    SquareId short_result;
    uint32_t short_step;
  };

  explicit NodeStore(int planes, size_t max_bytes = std::numeric_limits<size_t>::max())
      : planes_(planes), max_bytes_(max_bytes), nodes_(sizeof(Node)), leaves_(leaf_bytes()) {}

  int planes() const { return planes_; }
  size_t leaf_rows() const { return size_t{kLeafSide} * planes_; }

  // Makes room for `count` more nodes and as many leaves. Invalidates references to both.
  absl::Status Reserve(size_t count) {
    return std::min(nodes_.room(), leaves_.room()) >= count ? absl::OkStatus() : Grow(count, count);
  }
  // Like Reserve, for this fraction of the present numbers of nodes and leaves.
  absl::Status ReserveShare(double share) {
    return Grow(share * nodes_.size(), share * leaves_.size());
  }

  Node& node(SquareId id) { return nodes_.records<Node>()[id]; }
  const Node& node(SquareId id) const { return nodes_.records<Node>()[id]; }
  const uint16_t* leaf(SquareId id) const { return leaves_.records<uint16_t>() + id * leaf_rows(); }

  SquareId AddLeaf(const uint16_t* rows);
  SquareId Join(const Quadrants& quadrants, int level) {
    return Join(quadrants, level, HashOf(quadrants, level));
  }

  // Equivalent to calling Join on each, but prefetches so that the cache misses overlap.
  template <size_t kCount>
  std::array<SquareId, kCount> JoinEach(const std::array<Quadrants, kCount>& squares, int level) {
    std::array<uint32_t, kCount> hashes;
    for (size_t i = 0; i < kCount; ++i) nodes_.Prefetch(hashes[i] = HashOf(squares[i], level));
    std::array<SquareId, kCount> ids;
    for (size_t i = 0; i < kCount; ++i) ids[i] = Join(squares[i], level, hashes[i]);
    return ids;
  }

  // The quadrant of each of four nodes that touches their common corner.
  Quadrants CentreQuadrants(const Quadrants& nodes) const {
    return {node(nodes[0]).quadrants[3], node(nodes[1]).quadrants[2], node(nodes[2]).quadrants[1],
            node(nodes[3]).quadrants[0]};
  }

  // Padded adds an empty border, giving a node one level up. Trimmed removes as many empty borders
  // as it can. Both keep the centre.
  absl::StatusOr<Square> Padded(Square square);
  absl::StatusOr<Square> Trimmed(Square square);

  // Calls its argument on the id of each square that must survive a collection, which may rewrite
  // it.
  using Roots = absl::FunctionRef<void(absl::FunctionRef<void(SquareId&, int level)>)>;

  // Frees every square that is not reachable from the roots. Memoised results count as references
  // only if `keeps_results`.
  absl::Status Collect(Roots roots, bool keeps_results);

 private:
  static uint64_t Mix(uint64_t a, uint64_t b) {
    const __uint128_t product = __uint128_t{a ^ 0x9E3779B97F4A7C15} * (b ^ 0xD1B54A32D192ED03);
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  }

  static uint32_t HashOf(const Quadrants& q, int level) {
    const uint64_t mixed = Mix(uint64_t{q[0]} << 32 | q[1], uint64_t{q[2]} << 32 | q[3]) + level;
    return mixed * 0xBF58476D1CE4E5B9 >> 32;
  }

  uint32_t HashOf(const uint16_t* rows) const;
  size_t leaf_bytes() const { return leaf_rows() * sizeof(uint16_t); }
  absl::Status Grow(size_t nodes, size_t leaves);

  SquareId Join(const Quadrants& quadrants, int level, uint32_t hash) {
    if ((quadrants[0] | quadrants[1] | quadrants[2] | quadrants[3]) == 0) return 0;
    return nodes_.Intern(
        hash,
        [&](SquareId id) {
          return std::memcmp(&node(id).quadrants, &quadrants, sizeof quadrants) == 0 &&
                 node(id).level == level;
        },
        [&](SquareId id) { node(id) = {quadrants, level, kUnknown, kUnknown, 0}; });
  }

  int planes_;
  size_t max_bytes_;
  InternPool nodes_;
  InternPool leaves_;
};

}  // namespace quern::life
