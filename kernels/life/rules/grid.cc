#include "kernels/life/rules/grid.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

namespace quern::life {
namespace {

absl::StatusOr<int64_t> ReadCells(Scanner& in) {
  in.SkipWhitespace();
  const size_t start = in.offset();
  int64_t cells = 0;
  if (!absl::SimpleAtoi(in.TakeWhile(absl::ascii_isdigit), &cells) || cells > kMaxSide) {
    return in.ErrorAt(start, absl::StrCat("expected a number of cells up to ", kMaxSide,
                                          ", or 0 for a side without end"));
  }
  return cells;
}

absl::StatusOr<Grid::Axis> ReadAxis(Scanner& in) {
  Grid::Axis axis;
  ASSIGN_OR_RETURN(axis.size, ReadCells(in));
  axis.is_mirrored = in.Consume('*');
  if (const bool is_negative = in.Consume('-'); is_negative || in.Consume('+')) {
    ASSIGN_OR_RETURN(const int64_t shift, ReadCells(in));
    axis.shift = is_negative ? -shift : shift;
  }
  in.SkipWhitespace();
  return axis;
}

// Why the grid is invalid, or empty if it is valid.
std::string_view ErrorIn(const Grid& grid) {
  const auto& [topology, x, y] = grid;
  const bool is_shifted = x.shift != 0 || y.shift != 0;
  const bool is_klein_bottle = topology == Topology::kKleinBottle;
  if (x.is_mirrored + y.is_mirrored > (is_klein_bottle ? 1 : 0)) {
    return "a twist, written *, goes on one side of a Klein bottle";
  }
  if (!grid.is_finite() &&
      (is_shifted || (topology != Topology::kPlane && topology != Topology::kTorus))) {
    return "only a plane or a torus with no shift may have a side without end";
  }
  if (x.shift != 0 && y.shift != 0) return "only one side may have a shift";
  if (is_shifted && topology != Topology::kTorus && !is_klein_bottle) {
    return "only a torus or a Klein bottle may have a shift";
  }
  if (topology == Topology::kSphere && x.size != y.size) return "a sphere's sides must be equal";
  return "";
}

// Applies Golly's defaults, and drops the shifts that it ignores.
Grid Normalised(Grid grid) {
  if (grid.is_unbounded()) return {};
  const bool is_klein_bottle = grid.topology == Topology::kKleinBottle;
  if (is_klein_bottle) grid.y.is_mirrored = !grid.x.is_mirrored;
  for (Grid::Axis* axis : {&grid.x, &grid.y}) {
    if (axis->shift != 0) axis->shift %= axis->size;
    if (is_klein_bottle) axis->shift = axis->shift != 0 && axis->is_mirrored && axis->size % 2 == 0;
  }
  return grid;
}

std::string FormatAxis(const Grid::Axis& axis) {
  std::string text = absl::StrCat(axis.size, axis.is_mirrored ? "*" : "");
  if (axis.shift != 0) absl::StrAppend(&text, axis.shift > 0 ? "+" : "", axis.shift);
  return text;
}

}  // namespace

Edges Grid::EdgesOf(int64_t width, int64_t height) const {
  const bool mirrors_both = topology == Topology::kCrossSurface;
  return {.width = static_cast<i32>(width),
          .height = static_cast<i32>(height),
          .wraps_x = has_joined_edges() && x.size > 0,
          .wraps_y = has_joined_edges() && y.size > 0,
          .mirrors_x = x.is_mirrored || mirrors_both,
          .shift_x = static_cast<i32>(x.shift),
          .mirrors_y = y.is_mirrored || mirrors_both,
          .shift_y = static_cast<i32>(y.shift),
          .is_sphere = topology == Topology::kSphere};
}

absl::StatusOr<Grid> ReadGrid(Scanner& in) {
  in.SkipWhitespace();
  const size_t start = in.offset();
  if (!absl::StrContains("PTKCS", absl::ascii_toupper(in.Peek()))) {
    return in.Expected("T (torus), P (plane), K (Klein bottle), C (cross-surface) or S (sphere)");
  }
  Grid grid{static_cast<Topology>(absl::ascii_toupper(in.Take()))};
  ASSIGN_OR_RETURN(grid.x, ReadAxis(in));
  grid.y.size = grid.x.size;
  if (in.Consume(',')) {
    ASSIGN_OR_RETURN(grid.y, ReadAxis(in));
  }
  if (const std::string_view fault = ErrorIn(grid); !fault.empty()) return in.ErrorAt(start, fault);
  return Normalised(grid);
}

std::string FormatGrid(const Grid& grid) {
  if (grid.is_unbounded()) return "";
  const std::string text = std::string{':', static_cast<char>(grid.topology)} + FormatAxis(grid.x);
  return grid.topology == Topology::kSphere ? text : text + "," + FormatAxis(grid.y);
}

}  // namespace quern::life
