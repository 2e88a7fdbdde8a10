#include "kernels/life/picture.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/bulk_memory.h"
#include "base/work_context.h"

namespace quern::life {
namespace {

// Populations in any common unit.
using Populations = std::vector<double>;

// The relative populations of a level's squares. They are rescaled at each level to avoid overflow,
// and only an empty square gets 0.
Populations PopulationsAt(const Tree& tree, int wanted_level) {
  constexpr double kLeast = 1e-100;
  Populations populations(tree.leaf_count());
  for (SquareId id = 0; id < tree.leaf_count(); ++id) {
    YieldAfter();
    for (int row = 0; row < kLeafSide; ++row)
      populations[id] += std::popcount(tree.OccupiedIn(id, row));
  }
  for (int level = kLeafLevel + 1; level <= wanted_level; ++level) {
    const Populations below = std::exchange(populations, {});
    const double most = std::ranges::max(below);
    for (const auto [a, b, c, d] : tree.nodes(level)) {
      const double sum = (below[a] + below[b] + below[c] + below[d]) / most;
      populations.push_back(sum > 0 ? std::max(sum, kLeast) : 0);
    }
  }
  return populations;
}

// For a view whose dots lie on the tree's lattice, and are no smaller than leaves.
Populations DotPopulations(const Tree& tree, const View& view) {
  const int level = std::min<int>(view.scale, tree.root().level - 1);
  const Populations populations = PopulationsAt(tree, level);
  const Point corner = LatticeCorner(tree.bounds().left, tree.bounds().top, level);
  const auto dot = [&](const mpz_class& first, int64_t index, const mpz_class& edge) {
    return mpz_class((first + (mpz_class(index) << level) - edge) >> view.scale).get_ui();
  };
  const size_t across = view.across();
  Populations values = ZerosYielding<double>(across * view.down());
  tree.ForEachRow(level, [&](int64_t y, std::span<const Tree::Placed> squares) {
    double* const row = &values[dot(corner.y, y, view.area.top) * across];
    for (const auto [x, id] : squares) row[dot(corner.x, x, view.area.left)] += populations[id];
  });
  return values;
}

// `values` has each dot's state bits at scale 0, and otherwise its population in any common unit.
template <typename Value>
void Shade(const std::vector<Value>& values, const View& view, int states, Picture& picture) {
  double most = 0;
  for (const Value value : values) {
    YieldAfter();
    most = std::max(most, static_cast<double>(value));
  }
  std::ranges::transform(values, picture.shades.begin(), [&](Value value) -> uint8_t {
    YieldAfter();
    if (value == 0) return 0;
    const double brightness = view.scale > 0 ? std::sqrt(value / most)
                              : value == 1   ? 1
                                             : 0.6 * (states - StateOfBits(value)) / (states - 1);
    return 1 + std::lround(254 * brightness);
  });
}

}  // namespace

View View::Of(const Grid& grid, const Box& cells, uint32_t max_side) {
  const Box shown = cells.empty() ? Box{0, 0, 1, 1} : cells;
  View view{.scale = static_cast<uint32_t>(BitWidth((shown.longer_side() - 1) / max_side))};
  for (;; ++view.scale) {
    const auto [left, top] = grid.is_finite() ? Point{shown.left, shown.top}
                                              : LatticeCorner(shown.left, shown.top, view.scale);
    const auto whole_dots = [&](const mpz_class& length) -> mpz_class {
      return (mpz_class((length - 1) >> view.scale) + 1) << view.scale;
    };
    view.area = {left, top, whole_dots(shown.right() - left), whole_dots(shown.bottom() - top)};
    if (std::max(view.across(), view.down()) <= max_side) return view;
  }
}

absl::StatusOr<Picture> Render(const Board& board, const View& view, const RasterOps& raster_ops) {
  Picture picture{view.across(), view.down()};
  picture.shades.resize(size_t{picture.width} * picture.height);
  if (board.Population() == 0) return picture;
  const int states = board.rule.transition.states;
  // A raster has one thread for each dot, which is too slow if a few dots cover everything.
  constexpr uint32_t kMaxRasterScale = 12;
  if (!board.rule.grid.is_finite() &&
      view.scale >= (board.tree() != nullptr ? kLeafLevel : kMaxRasterScale)) {
    ASSIGN_OR_RETURN(const Tree tree, board.AsTree());
    Shade(DotPopulations(tree, view), view, states, picture);
  } else {
    ASSIGN_OR_RETURN(const Raster raster, board.AsRaster());
    ASSIGN_OR_RETURN(const std::vector<u64> values,
                     raster_ops.SquareValues(raster, view.area, view.scale));
    Shade(values, view, states, picture);
  }
  return picture;
}

}  // namespace quern::life
