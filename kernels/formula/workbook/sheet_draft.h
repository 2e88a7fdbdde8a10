#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernels/formula/functions/precision.h"
#include "kernels/formula/grid/grid.h"

namespace quern::formula {

// Each column counts from its first cell to its last.
inline constexpr int64_t kMaxWorkbookCells = int64_t{1} << 27;

absl::Status TooManyCells();

// A formula as one cell spells it, in Excel's syntax.
class Spelling {
 public:
  Spelling(std::string text, int column, int64_t row, bool is_array)
      : text(std::move(text)), column(column), row(row), is_array(is_array) {}

  // Whether filling it down to `other_row` gives `other`.
  bool FillsDownTo(std::string_view other, int64_t other_row);

  std::string text;
  int column;
  int64_t row;
  bool is_array;

 private:
  struct RowNumber {
    uint32_t start, end;
    int64_t row;
  };

  void FindRowNumbers();

  std::optional<std::vector<RowNumber>> relative_rows_;
  bool may_name_sheets_ = false;  // With what looks like a cell, as in Q1:Q4!B2.
};

// Where a formula's cell lies in its part, and the value that is stored there.
struct StoredResult {
  uint32_t tag_start, tag_end;
  uint32_t value_start, value_end;  // The elements that hold the value, or the place for them.
  int32_t column, row;
  double value;
};

// One sheet, as a reader finds it from the top down. Nothing is parsed yet, because formulas may
// name things that come later in the file.
class SheetDraft {
 public:
  // Marks the id of a text as a place in the workbook's shared strings, rather than in `texts`.
  static constexpr uint32_t kSharedText = 1U << 31;

  struct Constants {
    int32_t top, bottom;
    double value;
  };

  // A formula filled down.
  struct Run {
    int64_t top, bottom;
    size_t spelling;
    const Precision* precision;
    bool holds_results = false;  // Whether the file has a value other than #NAME? for any cell.
  };

  struct DraftColumn {
    std::vector<Constants> constants;
    std::vector<Run> runs;
    int64_t top = 0, bottom = 0;
  };

  absl::Status AddConstants(const Rect& cells, double value);
  // Returns its spelling, which is that of the cell above if it continues that one's run.
  // `precision` is null unless results are rounded.
  absl::StatusOr<size_t> AddFormula(const StoredResult& cell, std::string_view text, bool is_array,
                                    const Precision* precision);
  // For a cell that shares the formula of another.
  absl::Status AddCopy(const StoredResult& cell, size_t spelling, const Precision* precision);
  absl::Status Omit(const Rect& cells, std::string_view reason);

  std::string name;
  std::string part;  // Empty if it has none.
  std::vector<DraftColumn> columns;
  std::vector<Spelling> spellings;
  std::vector<StoredResult> results;  // In the part's order.
  std::vector<std::pair<Rect, std::string_view>> omissions;
  std::unique_ptr<TextPool> texts = std::make_unique<TextPool>();

 private:
  absl::Status CheckPlace(const Rect& cells);
  absl::Status Occupy(int column, int64_t top, int64_t bottom);

  int64_t cells_ = 0;
};

}  // namespace quern::formula
