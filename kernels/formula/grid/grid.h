#pragma once

// The cells and formulas of a table or a workbook, held by column while they are recalculated.

#include <cstdint>
#include <map>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/formula/grid/row_set.h"
#include "kernels/formula/language/formula.h"
#include "kernels/formula/table/table.h"

namespace quern::formula {

// A formula and the rows that it is filled down over.
struct Group {
  int64_t first_row() const { return formula.first_row; }
  int64_t rows() const { return last_row - formula.first_row + 1; }
  Rect Extent(const Area& area) const { return area.Over(formula.first_row, last_row); }

  Formula formula;
  int64_t last_row = 1;
};

// Cells of one column that were not recalculated and so keep their old values, with the reason.
struct Omission {
  // Whether this is `earlier`, perhaps with more rows added below.
  bool Extends(const Omission& earlier) const {
    return place == earlier.place && top == earlier.top && bottom >= earlier.bottom;
  }

  ColumnId place;
  int64_t top = 1, bottom = 1;
  std::string reason;
};

// The cells of a column from row `start` on. They stay on whichever device has them until the host
// writes one.
class GridColumn {
 public:
  GridColumn() = default;
  // Without `cells`, every one is blank.
  GridColumn(int64_t start, int64_t length, std::shared_ptr<const ResidentData> cells)
      : start_(start), length_(length), cells_(std::move(cells)) {}

  int64_t start() const { return start_; }
  int64_t length() const { return length_; }
  int64_t end() const { return start_ + length_; }
  // Whether no cells have been stored in it yet.
  bool is_unwritten() const { return cells_ == nullptr && !is_writable_; }

  // The view is valid until Edit or Replace.
  absl::StatusOr<ColumnView> OnHost() {
    if (host_ == nullptr && length_ > 0) RETURN_IF_ERROR(Fetch());
    return view_of(host_, start_, length_, header);
  }

  absl::StatusOr<std::span<double>> Edit();
  void Replace(std::shared_ptr<const ResidentData> cells);
  // An immutable version of the cells as they are now. It is a copy if some are still pending.
  absl::StatusOr<std::shared_ptr<const ResidentData>> Snapshot();

  // The result of the last Snapshot. Null if cells were pending then, or have been edited since.
  const std::shared_ptr<const ResidentData>& last_snapshot() const { return cells_; }

  absl::Status SaveCells(ArchiveWriter& archive) const;

  double header = blank();  // In the row above `start`.
  Content content = Content::kNumbers;
  std::map<int64_t, size_t> groups;  // Maps each group's first row to its index in Grid::groups.
  RowSet pending;                    // The rows whose formulas have not been computed yet.
  RowSet omitted;

 private:
  absl::Status Fetch();

  int64_t start_ = 1;
  int64_t length_ = 0;
  std::shared_ptr<const ResidentData> cells_;
  HostBuffer writable_;
  bool is_writable_ = false;
  const double* host_ = nullptr;
};

// Every cell and formula of a table or a workbook, with all texts in one pool.
struct Grid {
  // Its column must exist and have room for it.
  void AddGroup(Group group);
  void Omit(Omission omission);

  // The columns that a Rect or an Area covers. It skips those that do not exist, which are blank.
  auto ColumnsIn(const auto& area) {
    return std::ranges::subrange(columns.lower_bound({area.sheet, area.left}),
                                 columns.upper_bound({area.sheet, area.right}));
  }
  GridColumn& ColumnAt(ColumnId id) {
    const auto found = columns.find(id);
    return found == columns.end() ? blank_column : found->second;
  }
  size_t GroupAt(ColumnId id, int64_t row) const {
    return std::prev(columns.at(id).groups.upper_bound(row))->second;
  }

  // Such as "B7", or "Sales!B7" in a workbook.
  std::string NameOf(ColumnId id, int64_t row) const;

  // A checkpoint of the results so far. Restore changes nothing if it fails. It fails unless the
  // saved grid began with the same texts and omissions, since another version may have read the
  // file differently.
  absl::Status Save(ArchiveWriter& archive) const;
  absl::Status Restore(ArchiveReader& archive);

  std::map<ColumnId, GridColumn> columns;
  std::vector<Group> groups;
  std::shared_ptr<TextPool> texts = std::make_shared<TextPool>();
  std::vector<std::string> sheet_names;  // Empty for a table.
  std::vector<Omission> omissions;
  GridColumn blank_column;
};

}  // namespace quern::formula
