#pragma once

// The results that the interpreter passes from node to node: values, references and arrays.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "kernels/formula/cells/cell.h"
#include "kernels/formula/language/address.h"

namespace quern::formula {

// An array that an operation has made. Rows past the stored ones repeat the last, so an operation
// on a whole column costs only as much as the column holds.
struct Matrix {
  static constexpr int64_t kMaxStoredCells = int64_t{1} << 27;

  int64_t stored_rows() const { return std::ssize(cells) / width; }
  double at(int64_t row, int64_t column) const {
    return cells[std::min(row, stored_rows() - 1) * width + column];
  }

  int64_t height = 1, width = 1;
  std::vector<double> cells;  // Row by row.
};

class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor): each of them is an operand.
  Operand(double cell = blank()) : held_(cell) {}
  Operand(const Rect& rect) : held_(rect) {}
  Operand(Matrix matrix) : held_(std::make_shared<const Matrix>(std::move(matrix))) {}
  // NOLINTEND(google-explicit-constructor)

  const double* value() const { return std::get_if<double>(&held_); }
  const Rect* rect() const { return std::get_if<Rect>(&held_); }
  const Matrix* matrix() const {
    const auto* matrix = std::get_if<std::shared_ptr<const Matrix>>(&held_);
    return matrix == nullptr ? nullptr : matrix->get();
  }

  int64_t height() const { return rect() ? rect()->height() : matrix() ? matrix()->height : 1; }
  int64_t width() const { return rect() ? rect()->width() : matrix() ? matrix()->width : 1; }
  int64_t size() const { return height() * width(); }
  bool HasShapeOf(const Operand& other) const {
    return height() == other.height() && width() == other.width();
  }

  // Whether both refer to the same cells, or to the very same array object.
  bool IsSameAs(const Operand& other) const { return held_ == other.held_; }

  // The result of a function that needs a reference but got this: its own error, or else #VALUE!.
  double AsError() const { return value() && is_error(*value()) ? *value() : error(ERROR_VALUE); }

 private:
  std::variant<double, Rect, std::shared_ptr<const Matrix>> held_;
};

}  // namespace quern::formula
