#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "kernels/formula/cells/cell.h"
#include "kernels/formula/language/address.h"

namespace quern::formula {

// An array that an operation has made. Its last stored row stands for all the rest, so an operation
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

// What a node gives: a value, a reference or an array.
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

  // The same cells, or the very same array.
  bool IsSameAs(const Operand& other) const { return held_ == other.held_; }

  // What a function that needs a reference makes of anything else.
  double Complaint() const { return value() && is_error(*value()) ? *value() : error(ERROR_VALUE); }

 private:
  std::variant<double, Rect, std::shared_ptr<const Matrix>> held_;
};

}  // namespace quern::formula
