#pragma once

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

// A square of level k has 2^k cells a side. The smallest is a leaf, which holds for each plane its
// rows, with bit x for column x. Any larger one is a node, which names its four quarters.
inline constexpr int kLeafLevel = 4;
inline constexpr int kLeafSide = 1 << kLeafLevel;
using LeafRows = std::array<uint16_t, size_t{kLeafSide} * kMaxPlanes>;

// 0 is the empty square of any level.
using SquareId = uint32_t;
using Quarters = std::array<SquareId, 4>;
enum Quarter { kNorthWest, kNorthEast, kSouthWest, kSouthEast };

struct Square {
  SquareId id = 0;
  int level = kLeafLevel + 1;
};

// Squares, of which equal ones have the same id. Reserve before adding any.
class NodeStore {
 public:
  static constexpr SquareId kUnknown = std::numeric_limits<SquareId>::max();

  struct Node {
    Quarters quarters;
    int level;
    // For HashLife: the middle of the square after as many generations as it determines, and after
    // the shorter step that `short_step` names.
    SquareId future;
    SquareId near_future;
    uint32_t short_step;
  };

  explicit NodeStore(int planes, size_t max_bytes = std::numeric_limits<size_t>::max())
      : planes_(planes), max_bytes_(max_bytes), nodes_(sizeof(Node)), leaves_(leaf_bytes()) {}

  int planes() const { return planes_; }
  size_t leaf_rows() const { return size_t{kLeafSide} * planes_; }

  // Makes room for that many more nodes and as many leaves. References to either do not survive.
  absl::Status Reserve(size_t count) {
    return std::min(nodes_.room(), leaves_.room()) >= count ? absl::OkStatus() : Grow(count, count);
  }
  // The same for a share of each that there are now.
  absl::Status ReserveShare(double share) {
    return Grow(share * nodes_.size(), share * leaves_.size());
  }

  Node& node(SquareId id) { return nodes_.records<Node>()[id]; }
  const Node& node(SquareId id) const { return nodes_.records<Node>()[id]; }
  const uint16_t* leaf(SquareId id) const { return leaves_.records<uint16_t>() + id * leaf_rows(); }

  SquareId AddLeaf(const uint16_t* rows);
  SquareId Join(const Quarters& quarters, int level) {
    return Join(quarters, level, HashOf(quarters, level));
  }

  // The same as joining each, but their cache misses overlap.
  template <size_t kCount>
  std::array<SquareId, kCount> JoinEach(const std::array<Quarters, kCount>& squares, int level) {
    std::array<uint32_t, kCount> hashes;
    for (size_t i = 0; i < kCount; ++i) nodes_.Prefetch(hashes[i] = HashOf(squares[i], level));
    std::array<SquareId, kCount> ids;
    for (size_t i = 0; i < kCount; ++i) ids[i] = Join(squares[i], level, hashes[i]);
    return ids;
  }

  // The square one level down where four nodes meet.
  Quarters Innermost(const Quarters& nodes) const {
    return {node(nodes[0]).quarters[3], node(nodes[1]).quarters[2], node(nodes[2]).quarters[1],
            node(nodes[3]).quarters[0]};
  }

  // The same cells about the same centre, one level up, and in the smallest node that holds them.
  absl::StatusOr<Square> Padded(Square square);
  absl::StatusOr<Square> Trimmed(Square square);

  // Calls its argument with each square that must be kept, whose id may then change.
  using Roots = absl::FunctionRef<void(absl::FunctionRef<void(SquareId&, int level)>)>;

  // Frees every square that the roots do not lead to, through quarters or, if asked, futures.
  absl::Status Collect(Roots roots, bool keeps_futures);

 private:
  static uint64_t Mix(uint64_t a, uint64_t b) {
    const __uint128_t product = __uint128_t{a ^ 0x9E3779B97F4A7C15} * (b ^ 0xD1B54A32D192ED03);
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  }

  static uint32_t HashOf(const Quarters& q, int level) {
    const uint64_t mixed = Mix(uint64_t{q[0]} << 32 | q[1], uint64_t{q[2]} << 32 | q[3]) + level;
    return mixed * 0xBF58476D1CE4E5B9 >> 32;
  }

  uint32_t HashOf(const uint16_t* rows) const;
  size_t leaf_bytes() const { return leaf_rows() * sizeof(uint16_t); }
  absl::Status Grow(size_t nodes, size_t leaves);

  SquareId Join(const Quarters& quarters, int level, uint32_t hash) {
    if ((quarters[0] | quarters[1] | quarters[2] | quarters[3]) == 0) return 0;
    return nodes_.Intern(
        hash,
        [&](SquareId id) {
          return std::memcmp(&node(id).quarters, &quarters, sizeof quarters) == 0 &&
                 node(id).level == level;
        },
        [&](SquareId id) { node(id) = {quarters, level, kUnknown, kUnknown, 0}; });
  }

  int planes_;
  size_t max_bytes_;
  InternPool nodes_;
  InternPool leaves_;
};

}  // namespace quern::life
