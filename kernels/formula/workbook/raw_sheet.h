#pragma once

// One sheet as a file reader collects it: constants, the text of formulas, and where their results
// are stored.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernels/formula/functions/precision.h"
#include "kernels/formula/grid/grid.h"

namespace quern::formula {

// The limit counts every row of each column from its first cell to its last.
inline constexpr int64_t kMaxWorkbookCells = int64_t{1} << 27;

absl::Status TooManyCells();

// The text of a formula as one cell has it, in Excel's syntax.
class FormulaText {
 public:
  FormulaText(std::string text, int column, int64_t row, bool is_array)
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
  // Whether a sheet's name may look like a cell, as in Q1:Q4!B2, and so must not be shifted.
  bool may_name_sheets_ = false;
};

// The value that the file has for a formula's cell, and the cell's byte offsets in its part.
struct StoredResult {
  uint32_t tag_start, tag_end;
  // Around the elements that hold the value, or where they would go.
  uint32_t value_start, value_end;
  int32_t column, row;
  double value;
};

// Cells must be added from the top down. Formulas are not parsed yet, because they may use names
// that come later in the file.
class RawSheet {
 public:
  // Set in the id of a text that is in the workbook's shared strings, rather than in `texts`.
  static constexpr uint32_t kSharedText = 1U << 31;

  struct Constants {
    int32_t top, bottom;
    double value;
  };

  // Consecutive rows over which one formula is filled down.
  struct Run {
    int64_t top, bottom;
    size_t formula_text;
    const Precision* precision;
    bool holds_results = false;  // Whether the file has a value other than #NAME? for any cell.
  };

  struct RawColumn {
    std::vector<Constants> constants;
    std::vector<Run> runs;
    int64_t top = 0, bottom = 0;
  };

  absl::Status AddConstants(const Rect& cells, double value);
  // Returns the index in `formula_texts`, which is that of the cell above if this cell continues
  // its run. `precision` is null unless results are rounded.
  absl::StatusOr<size_t> AddFormula(const StoredResult& cell, std::string_view text, bool is_array,
                                    const Precision* precision);
  // For a cell that shares the formula of another.
  absl::Status AddCopy(const StoredResult& cell, size_t formula_text, const Precision* precision);
  absl::Status Omit(const Rect& cells, std::string_view reason);

  std::string name;
  std::string part;  // The name of its part, or empty if it has none.
  std::vector<RawColumn> columns;
  std::vector<FormulaText> formula_texts;
  std::vector<StoredResult> results;  // In the part's order.
  std::vector<std::pair<Rect, std::string_view>> omissions;
  std::unique_ptr<TextPool> texts = std::make_unique<TextPool>();

 private:
  absl::Status CheckPlace(const Rect& cells);
  absl::Status Occupy(int column, int64_t top, int64_t bottom);

  int64_t cells_ = 0;
};

}  // namespace quern::formula
