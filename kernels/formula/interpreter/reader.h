#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "kernels/formula/grid/grid.h"
#include "kernels/formula/interpreter/operand.h"

namespace quern::formula {

// The elements of an operand, of whichever kind.
class Elements {
 public:
  double at(int64_t row, int64_t column) const {
    if (const Matrix* matrix = operand_.matrix()) return matrix->at(row, column);
    if (operand_.value()) return *operand_.value();
    return column < std::ssize(views_) ? cell_at(views_[column], operand_.rect()->top + row)
                                       : blank();
  }

  // The same, but a single row or column repeats, and beyond the edges lies #N/A.
  double Broadcast(int64_t row, int64_t column) const {
    if (height_ == 1) row = 0;
    if (width_ == 1) column = 0;
    return row < height_ && column < width_ ? at(row, column) : error(ERROR_NA);
  }

  // The rows after so many are the same as the last of them.
  int64_t distinct_rows() const { return distinct_rows_; }

  // Row by row, without rows at the end that hold neither numbers nor text.
  std::vector<double> Flatten() const;

 private:
  friend class Reader;

  Operand operand_;
  int64_t height_ = 1, width_ = 1, distinct_rows_ = 1;
  absl::InlinedVector<ColumnView, 2> views_;
};

// The interpreter's way to the grid. A cell that has no value yet interrupts the formula, whose
// result then means nothing.
class Reader {
 public:
  struct Obstacle {
    Rect rect;
    bool is_omitted = false;  // Rather than pending.
  };

  explicit Reader(Grid& grid) : grid_(grid) {}

  Grid& grid() { return grid_; }
  Texts texts() { return grid_.texts.get(); }
  const absl::Status& status() const { return status_; }

  bool is_interrupted() const { return obstacle_.has_value(); }
  std::optional<Obstacle> TakeObstacle() { return std::exchange(obstacle_, std::nullopt); }

  // Whether every cell has its final value.
  bool Require(const Rect& rect);
  bool Require(const Operand& operand) {
    return operand.rect() == nullptr || Require(*operand.rect());
  }

  // Only for cells that have been required.
  ColumnView View(GridColumn& column);
  ColumnView View(ColumnId id) { return View(grid_.ColumnAt(id)); }

  // These require what they read.
  double FirstValue(const Operand& operand);
  Elements ElementsOf(const Operand& operand);

  // The most rows, in and around those of a required column, that are not pending.
  Rect SettledAround(const Rect& column);

 private:
  bool Require(const GridColumn& column, const Rect& rect);

  Grid& grid_;
  std::optional<Obstacle> obstacle_;
  absl::Status status_;
};

// Ranges up to this long are quicker to scan than to look up in any index.
inline constexpr int64_t kShortRange = 32;

}  // namespace quern::formula
