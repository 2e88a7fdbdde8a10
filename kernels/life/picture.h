#pragma once

// Renders a board as a grid of shaded dots, at any scale.

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/life/board/board.h"
#include "kernels/life/dense/raster_ops.h"
#include "kernels/life/formats/images.h"

namespace quern::life {

// Which cells a picture shows. Each dot stands for a square of 2^scale cells a side.
struct View {
  // The most detailed view of `cells` with at most `max_side` dots a side. That must be at least 2.
  static View Of(const Grid& grid, const Box& cells, uint32_t max_side);

  uint32_t across() const { return mpz_class(area.width >> scale).get_ui(); }
  uint32_t down() const { return mpz_class(area.height >> scale).get_ui(); }

  Box area;
  uint32_t scale = 0;
};

// The board must have no cells outside the view. A dot of one cell is shaded by its state, and a
// larger dot by its population relative to the fullest dot's.
absl::StatusOr<Picture> Render(const Board& board, const View& view, const RasterOps& raster_ops);

}  // namespace quern::life
