#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "backends/resident_data.h"
#include "kernels/life/cells.h"
#include "kernels/life/rule.h"

namespace quern::life {

struct Rectangle {
  int64_t left = 0;
  int64_t top = 0;
  int64_t width = 0;
  int64_t height = 0;

  bool operator==(const Rectangle&) const = default;
};

// A pattern at one generation. Copies share the cells, which never change.
struct Board {
  Rule rule;
  mpz_class generation;
  // The cells that are stored: the rule's grid, or else some rectangle around every live cell.
  Rectangle frame;
  std::shared_ptr<const ResidentData> cells;  // Laid out as cells.h says.
  Census census = empty_census();             // Relative to the frame.

  // The smallest rectangle around the live cells; all 0 if there are none.
  Rectangle Bounds() const;

  static absl::StatusOr<Board> Load(ArchiveReader& archive);
  absl::Status Save(ArchiveWriter& archive) const;
};

// Golly centres a grid on the origin.
Rectangle FrameOf(const Grid& grid);

size_t CellBytes(int64_t width, int64_t height);

// Dead cells for a frame, or an error if it is too large.
absl::StatusOr<HostBuffer> AllocateCells(const Rectangle& frame);

// The same unbounded pattern in a frame with at least `margin` dead cells on every side.
absl::StatusOr<Board> WithMargin(const Board& board, int64_t margin);

}  // namespace quern::life
