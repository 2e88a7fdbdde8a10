#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/scanner.h"

namespace quern::formula {

inline constexpr int kMaxColumns = 16'384;  // A to XFD.
inline constexpr int64_t kMaxRows = int64_t{1} << 32;

// A row as a formula sees it while it is filled down.
struct RowReference {
  int64_t row = 0;  // From 1 if absolute, and otherwise counted from the formula's own.
  bool is_absolute = false;

  bool operator==(const RowReference&) const = default;
};

// A rectangle of cells. Its two edge rows may cross as it is filled down.
struct Area {
  int first_column = 0;  // From 0.
  int last_column = 0;
  RowReference top;
  RowReference bottom;

  bool operator==(const Area&) const = default;
};

// Reads B2, $B$2, B2:D9 or B:D as written in `own_row`. Does not move unless one comes next.
std::optional<Area> TakeArea(Scanner& in, int64_t own_row);

// Such as "AB".
std::string ColumnName(int column);

}  // namespace quern::formula
