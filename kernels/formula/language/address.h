#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "base/scanner.h"

// Sheets and columns count from 0, and rows from 1.
namespace quern::formula {

inline constexpr int kMaxColumns = 16'384;             // A to XFD.
inline constexpr int64_t kSheetRows = 1'048'576;       // In a workbook.
inline constexpr int64_t kMaxRows = int64_t{1} << 32;  // In a table.

struct ColumnId {
  int sheet = 0;
  int column = 0;

  auto operator<=>(const ColumnId&) const = default;
};

// Cells from one corner to the other, both included.
struct Rect {
  int64_t height() const { return bottom - top + 1; }
  int width() const { return right - left + 1; }
  ColumnId column(int offset = 0) const { return {sheet, left + offset}; }

  bool operator==(const Rect&) const = default;

  int sheet = 0;
  int left = 0, right = 0;
  int64_t top = 1, bottom = 1;
};

// A row as a formula sees it while it is filled down.
struct RowReference {
  int64_t At(int64_t own_row) const { return row + (is_absolute ? 0 : own_row); }

  auto operator<=>(const RowReference&) const = default;

  int64_t row = 0;  // Counted from the formula's own, unless it is absolute.
  bool is_absolute = false;
};

// The cells that a reference means. Its two edge rows may cross as it is filled down.
struct Area {
  static Area Fixed(const Rect& rect) {
    return {rect.sheet, rect.left, rect.right, {rect.top, true}, {rect.bottom, true}};
  }

  bool is_fixed() const { return top.is_absolute && bottom.is_absolute; }
  bool is_column() const { return left == right; }
  bool is_cell() const { return is_column() && top == bottom; }
  // If that is the same in every row.
  std::optional<int64_t> height() const {
    if (top.is_absolute != bottom.is_absolute) return std::nullopt;
    return std::abs(bottom.row - top.row) + 1;
  }
  ColumnId column(int offset = 0) const { return {sheet, left + offset}; }

  Rect At(int64_t own_row) const { return Over(own_row, own_row); }
  // All that it covers for the formulas of these rows.
  Rect Over(int64_t first_row, int64_t last_row) const {
    return {sheet, left, right, std::min(top.At(first_row), bottom.At(first_row)),
            std::max(top.At(last_row), bottom.At(last_row))};
  }

  auto operator<=>(const Area&) const = default;

  int sheet = 0;
  int left = 0, right = 0;
  RowReference top, bottom;
};

// One side of a reference as it is written: $B2, or the B of B:D, or the 2 of 2:5.
struct Corner {
  std::optional<int> column;
  std::optional<int64_t> row;
  bool is_column_absolute = false;
  bool is_row_absolute = false;
};

// Does not move unless one comes next, as a whole word.
std::optional<Corner> TakeCorner(Scanner& in);

// Whether a character can be part of a name.
bool IsInName(char c);

// Such as "AB" and "AB12".
std::string ColumnName(int column);
std::string CellName(int column, int64_t row);

}  // namespace quern::formula
