#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/life/board/board.h"
#include "kernels/life/dense/rasters.h"
#include "kernels/life/formats/images.h"

namespace quern::life {

// Which cells a picture shows. Each dot stands for a square of 2^scale cells a side.
struct View {
  // The finest that shows `cells` with at most `max_side` dots a side, which is at least 2.
  static View Of(const Grid& grid, const Box& cells, uint32_t max_side);

  uint32_t across() const { return mpz_class(area.width >> scale).get_ui(); }
  uint32_t down() const { return mpz_class(area.height >> scale).get_ui(); }

  Box area;
  uint32_t scale = 0;
};

// The board has no cells outside the view. A single cell is shaded by its state, and a larger
// square by its population beside the fullest one's.
absl::StatusOr<Picture> Paint(const Board& board, const View& view, const Rasters& rasters);

}  // namespace quern::life
