#include "kernels/formula/workbook/raw_sheet.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"

namespace quern::formula {

absl::Status TooManyCells() {
  return InvalidInput("workbook",
                      absl::StrCat("it may have ", kMaxWorkbookCells,
                                   " cells, counting each column from its first to its last"));
}

void FormulaText::FindRowNumbers() {
  relative_rows_.emplace();
  Scanner in("formula", text);
  for (int brackets = 0; !in.AtEnd();) {
    const size_t start = in.offset();
    if (brackets > 0 || in.Peek() == '[') {
      const char c = in.Take();
      if (c == '\'') in.Take();
      brackets += (c == '[') - (c == ']');
    } else if (in.Peek() == '"' || in.Peek() == '\'') {
      in.TakeWhile([quote = in.Take()](char c) { return c != quote; });
      in.Take();
    } else if (const std::optional<Corner> corner = TakeCorner(in)) {
      const bool is_reference =
          corner->column || in.Peek() == ':' || (start > 0 && text[start - 1] == ':');
      if (!corner->row || corner->is_row_absolute || !is_reference || *corner->row > kSheetRows)
        continue;
      if (Scanner ahead = in; ahead.Consume(':') && (start == 0 || text[start - 1] != '!')) {
        ahead.TakeWhile(IsInName);
        may_name_sheets_ |= ahead.Peek() == '!' || ahead.Peek() == '\'';
      }
      const size_t digits = text.find_first_of("0123456789", start);
      relative_rows_->push_back(
          {static_cast<uint32_t>(digits), static_cast<uint32_t>(in.offset()), *corner->row});
    } else if (in.TakeWhile(IsInName).empty()) {
      in.Take();
    }
  }
}

bool FormulaText::FillsDownTo(std::string_view other, int64_t other_row) {
  if (!relative_rows_) FindRowNumbers();
  if (may_name_sheets_) return false;
  const std::string_view own = text;
  size_t matched = 0;
  for (const RowNumber& number : *relative_rows_) {
    if (!absl::ConsumePrefix(&other, own.substr(matched, number.start - matched))) return false;
    int64_t value = 0;
    for (; !other.empty() && absl::ascii_isdigit(other.front()) && value <= kSheetRows;
         other.remove_prefix(1)) {
      value = 10 * value + other.front() - '0';
    }
    if (value - other_row != number.row - row) return false;
    matched = number.end;
  }
  return other == own.substr(matched);
}

absl::Status RawSheet::CheckPlace(const Rect& cells) {
  if (cells.right >= kMaxColumns || cells.top < 1 || cells.bottom > kSheetRows) {
    return InvalidInput("workbook", absl::StrCat("the sheet ", Quote(name), " has a cell beyond ",
                                                 CellName(kMaxColumns - 1, kSheetRows)));
  }
  if (std::ssize(columns) <= cells.right) columns.resize(cells.right + 1);
  return absl::OkStatus();
}

absl::Status RawSheet::Occupy(int column, int64_t top, int64_t bottom) {
  RawColumn& cells = columns[column];
  if (top <= cells.bottom) {
    return InvalidInput("workbook", absl::StrCat("the cell ", CellName(column, top), " of ",
                                                 Quote(name), " is repeated or out of order"));
  }
  cells_ += bottom - (cells.top == 0 ? top - 1 : cells.bottom);
  if (cells.top == 0) cells.top = top;
  cells.bottom = bottom;
  return cells_ > kMaxWorkbookCells ? TooManyCells() : absl::OkStatus();
}

absl::Status RawSheet::AddConstants(const Rect& cells, double value) {
  if (is_blank(value)) return absl::OkStatus();
  RETURN_IF_ERROR(CheckPlace(cells));
  for (int column = cells.left; column <= cells.right; ++column) {
    RETURN_IF_ERROR(Occupy(column, cells.top, cells.bottom));
    columns[column].constants.push_back(
        {static_cast<int32_t>(cells.top), static_cast<int32_t>(cells.bottom), value});
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> RawSheet::AddFormula(const StoredResult& cell, std::string_view text,
                                            bool is_array, const Precision* precision) {
  size_t formula_text = formula_texts.size();
  if (cell.column < std::ssize(columns) && !columns[cell.column].runs.empty()) {
    const size_t above = columns[cell.column].runs.back().formula_text;
    if (formula_texts[above].column == cell.column && formula_texts[above].is_array == is_array &&
        formula_texts[above].FillsDownTo(text, cell.row)) {
      formula_text = above;
    }
  }
  if (formula_text == formula_texts.size())
    formula_texts.emplace_back(std::string(text), cell.column, cell.row, is_array);
  RETURN_IF_ERROR(AddCopy(cell, formula_text, precision));
  return formula_text;
}

absl::Status RawSheet::AddCopy(const StoredResult& cell, size_t formula_text,
                               const Precision* precision) {
  RETURN_IF_ERROR(CheckPlace({0, cell.column, cell.column, cell.row, cell.row}));
  RETURN_IF_ERROR(Occupy(cell.column, cell.row, cell.row));
  std::vector<Run>& runs = columns[cell.column].runs;
  if (runs.empty() || runs.back().formula_text != formula_text ||
      runs.back().bottom + 1 != cell.row || runs.back().precision != precision) {
    runs.push_back({cell.row, 0, formula_text, precision});
  }
  runs.back().bottom = cell.row;
  runs.back().holds_results |=
      !is_blank(cell.value) && bits_of(cell.value) != bits_of(error(ERROR_NAME));
  results.push_back(cell);
  return absl::OkStatus();
}

absl::Status RawSheet::Omit(const Rect& cells, std::string_view reason) {
  // An omission takes about as much memory for each column as so many cells.
  constexpr int kCellsPerRecord = 16;
  RETURN_IF_ERROR(CheckPlace(cells));
  omissions.emplace_back(cells, reason);
  cells_ += int64_t{kCellsPerRecord} * cells.width();
  return cells_ > kMaxWorkbookCells ? TooManyCells() : absl::OkStatus();
}

}  // namespace quern::formula
