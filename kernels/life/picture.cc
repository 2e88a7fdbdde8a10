#include "kernels/life/picture.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/work_context.h"

namespace quern::life {
namespace {

// What a dot shows: as tally_square gives, but populations may be in any one unit.
using Tallies = std::vector<double>;

// The populations of a level's squares, in proportion. None that is not empty has 0.
Tallies PopulationsAt(const Tree& tree, int wanted_level) {
  constexpr double kLeast = 1e-100;
  Tallies populations(tree.leaf_count());
  for (SquareId id = 0; id < tree.leaf_count(); ++id) {
    YieldAfter();
    for (int row = 0; row < kLeafSide; ++row)
      populations[id] += std::popcount(tree.OccupiedIn(id, row));
  }
  for (int level = kLeafLevel + 1; level <= wanted_level; ++level) {
    const Tallies below = std::exchange(populations, {});
    const double most = std::ranges::max(below);
    for (const auto [a, b, c, d] : tree.nodes(level)) {
      const double sum = (below[a] + below[b] + below[c] + below[d]) / most;
      populations.push_back(sum > 0 ? std::max(sum, kLeast) : 0);
    }
  }
  return populations;
}

// For a view whose dots lie on the tree's lattice, and are no smaller than leaves.
Tallies TallySquares(const Tree& tree, const View& view) {
  const int level = std::min<int>(view.scale, tree.root().level - 1);
  const Tallies populations = PopulationsAt(tree, level);
  const Point corner = LatticeCorner(tree.bounds().left, tree.bounds().top, level);
  const auto dot = [&](const mpz_class& first, int64_t index, const mpz_class& edge) {
    return mpz_class((first + (mpz_class(index) << level) - edge) >> view.scale).get_ui();
  };
  const size_t across = view.across();
  Tallies tallies;
  tallies.reserve(across * view.down());
  for (uint32_t y = 0; y < view.down(); ++y) {  // Row by row, since fresh pages are slow to clear.
    YieldAfter(across);
    tallies.resize(tallies.size() + across);
  }
  tree.ForEachRow(level, [&](int64_t y, std::span<const Tree::Placed> squares) {
    double* const row = &tallies[dot(corner.y, y, view.area.top) * across];
    for (const auto [x, id] : squares) row[dot(corner.x, x, view.area.left)] += populations[id];
  });
  return tallies;
}

absl::StatusOr<Tallies> Tally(const Board& board, const View& view, const Rasters& rasters) {
  // One thread counts each dot of a raster, which takes too long if a few dots hold it all.
  constexpr uint32_t kMaxRasterScale = 12;
  if (!board.rule.grid.is_finite() &&
      view.scale >= (board.tree() != nullptr ? kLeafLevel : kMaxRasterScale)) {
    ASSIGN_OR_RETURN(const Tree tree, board.AsTree());
    return TallySquares(tree, view);
  }
  ASSIGN_OR_RETURN(const Raster raster, board.AsRaster());
  ASSIGN_OR_RETURN(const std::vector<u64> tallies, rasters.Tally(raster, view.area, view.scale));
  Tallies converted;
  converted.reserve(tallies.size());
  for (const u64 tally : tallies) {
    YieldAfter();
    converted.push_back(static_cast<double>(tally));
  }
  return converted;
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

absl::StatusOr<Picture> Paint(const Board& board, const View& view, const Rasters& rasters) {
  Picture picture{view.across(), view.down()};
  picture.shades.resize(size_t{picture.width} * picture.height);
  if (board.Population() == 0) return picture;
  ASSIGN_OR_RETURN(const Tallies tallies, Tally(board, view, rasters));
  double most = 0;
  for (const double tally : tallies) {
    YieldAfter();
    most = std::max(most, tally);
  }
  const int states = board.rule.transition.states;
  std::ranges::transform(tallies, picture.shades.begin(), [&](double tally) -> uint8_t {
    YieldAfter();
    if (tally == 0) return 0;
    const double brightness = view.scale > 0 ? std::sqrt(tally / most)
                              : tally == 1   ? 1
                                             : 0.6 * (states - StateOfBits(tally)) / (states - 1);
    return 1 + std::lround(254 * brightness);
  });
  return picture;
}

}  // namespace quern::life
