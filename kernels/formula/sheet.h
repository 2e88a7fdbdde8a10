#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <ranges>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/formula/language/formula.h"
#include "kernels/formula/language/schedule.h"
#include "kernels/formula/table/table.h"

namespace quern::formula {

struct SheetColumn {
  std::shared_ptr<const ResidentData> cells;  // Null until its formula has run.
  int64_t length;
  double header;
  Content content;
};

// The columns that one call reads and writes, with all their texts in one pool. Rows are indexed
// from the table's first row, as in ColumnView.
struct Sheet {
  static absl::StatusOr<Sheet> Create(const Table& table, std::span<const Formula> formulas,
                                      std::span<const Stage> stages);

  // The columns of an area that exist; the others are blank.
  auto ColumnsIn(const Area& area) const {
    return std::ranges::subrange(columns.lower_bound(area.first_column),
                                 columns.upper_bound(area.last_column));
  }

  // The index of a row is this, plus the formula's own index if the reference is relative.
  int64_t Offset(const RowReference& reference) const {
    return reference.row - (reference.is_absolute ? first_row : 0);
  }

  // What each node of a formula may hold.
  std::vector<Content> ContentsOf(const Formula& formula) const;

  // Whether a formula may compare one text with another.
  bool OrdersText(const Formula& formula) const;

  int64_t first_row;
  int64_t rows;
  std::map<int, SheetColumn> columns;
  std::shared_ptr<TextPool> texts;
};

// The columns of a table that formulas read, ascending.
std::vector<int> InputColumns(const Table& table, std::span<const Formula> formulas);

// Whether an area may hold more rows than are quicker to visit one by one.
bool NeedsPyramid(const Area& area);

// How many tallies the pyramid over `length` cells holds.
size_t PyramidSize(int64_t length);

// Whether a node is an aggregate of fixed ranges alone, and so the same in every row.
bool IsFixedAggregate(const Node& node);

}  // namespace quern::formula
