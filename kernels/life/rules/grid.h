#pragma once

// Golly's bounded grids, such as the torus of "B3/S23:T64,64", and their notation.

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "base/scanner.h"
#include "kernels/life/rules/edges.h"

namespace quern::life {

inline constexpr int64_t kMaxSide = int64_t{1} << 30;

// The values are the letters of Golly's notation.
enum class Topology : char {
  kPlane = 'P',  // Cells outside are always dead.
  kTorus = 'T',
  kKleinBottle = 'K',
  kCrossSurface = 'C',
  kSphere = 'S',
};

// The universe of a rule. The default is the unbounded plane.
struct Grid {
  struct Axis {
    int64_t size = 0;  // 0 if it is infinite.
    // What happens to this coordinate on crossing an edge that runs along it.
    bool is_mirrored = false;
    int64_t shift = 0;

    bool operator==(const Axis&) const = default;
  };

  Topology topology = Topology::kPlane;
  Axis x;
  Axis y;

  bool operator==(const Grid&) const = default;

  bool is_finite() const { return x.size > 0 && y.size > 0; }
  bool is_unbounded() const { return x.size == 0 && y.size == 0; }
  bool has_dead_edges() const { return topology == Topology::kPlane && !is_unbounded(); }
  bool has_joined_edges() const { return topology != Topology::kPlane; }

  // The edges of a rectangle of this size, which must span each finite axis.
  Edges EdgesOf(int64_t width, int64_t height) const;
};

// Reads what follows the colon of a rule, such as "T30+5,20".
absl::StatusOr<Grid> ReadGrid(Scanner& in);

// The suffix of a rule, with its colon. Empty for the unbounded plane.
std::string FormatGrid(const Grid& grid);

}  // namespace quern::life
