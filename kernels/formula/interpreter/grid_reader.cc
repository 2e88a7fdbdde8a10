#include "kernels/formula/interpreter/grid_reader.h"

#include <algorithm>

#include "base/work_context.h"

namespace quern::formula {

std::vector<double> Elements::Flatten() const {
  const int64_t columns =
      height_ == 1 && operand_.rect() ? std::max<int64_t>(1, std::ssize(views_)) : width_;
  int64_t rows = distinct_rows_;
  for (int64_t column = 0; column < columns; ++column) {
    const double last = at(distinct_rows_ - 1, column);
    if (is_number(last) || (is_text(last) && payload_of(last) != 0)) rows = height_;
  }
  if (rows * columns > Matrix::kMaxStoredCells) return {error(ERROR_NUM)};
  std::vector<double> cells;
  cells.reserve(rows * columns);
  for (int64_t row = 0; row < rows; ++row) {
    YieldAfter(columns);
    for (int64_t column = 0; column < columns; ++column) cells.push_back(at(row, column));
  }
  return cells;
}

bool GridReader::Require(const GridColumn& column, const Rect& rect) {
  if (is_interrupted()) return false;
  if (column.pending.FirstIn(rect.top, rect.bottom)) {
    missing_ = {rect, false};
  } else if (column.omitted.FirstIn(rect.top, rect.bottom)) {
    missing_ = {rect, true};
  }
  return !is_interrupted();
}

bool GridReader::Require(const Rect& rect) {
  for (const auto& [id, column] : grid_.ColumnsIn(rect)) {
    if (!Require(column, rect)) break;
  }
  return !is_interrupted();
}

ColumnView GridReader::View(GridColumn& column) {
  const absl::StatusOr<ColumnView> view = column.OnHost();
  if (view.ok()) return *view;
  status_.Update(view.status());
  return view_of(nullptr, 1, 0, blank());
}

double GridReader::FirstValue(const Operand& operand) {
  if (operand.value()) return *operand.value();
  if (operand.matrix()) return operand.matrix()->cells.front();
  const Rect& rect = *operand.rect();
  GridColumn& column = grid_.ColumnAt(rect.column());
  if (!Require(column, {rect.sheet, rect.left, rect.left, rect.top, rect.top})) return blank();
  return cell_at(View(column), rect.top);
}

Elements GridReader::ElementsOf(const Operand& operand) {
  Elements elements;
  if (!Require(operand)) return elements;
  elements.operand_ = operand;
  elements.height_ = operand.height();
  elements.width_ = operand.width();
  if (operand.matrix()) elements.distinct_rows_ = operand.matrix()->stored_rows();
  if (const Rect* rect = operand.rect()) {
    for (auto& [id, column] : grid_.ColumnsIn(*rect)) {
      elements.views_.resize(id.column - rect->left, View(grid_.blank_column));
      elements.views_.push_back(View(column));
      elements.distinct_rows_ =
          std::clamp(column.end() - rect->top + 1, elements.distinct_rows_, rect->height());
    }
  }
  return elements;
}

Rect GridReader::ComputedRowsAround(const Rect& column) {
  const GridColumn& cells = grid_.ColumnAt(column.column());
  Rect computed = column;
  computed.top = cells.pending.LastAbove(column.top).value_or(-kMaxRows) + 1;
  computed.bottom = cells.pending.FirstIn(column.bottom, kMaxRows).value_or(2 * kMaxRows) - 1;
  return computed;
}

}  // namespace quern::formula
