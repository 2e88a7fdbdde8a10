#include "kernels/formula/table/csv_row_checks.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace quern::formula {
namespace {

using Columns = std::span<const std::span<const double>>;

// How many rows are compared with the first to tell whether that holds units.
constexpr size_t kSampledRows = 50;

bool IsFilled(const Field& field) { return !field.text.empty(); }

bool IsAnyOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return word.size() == text.size() && absl::EqualsIgnoreCase(text, word);
  });
}

// Such as "Total:", "Grand total" or "Total sales".
bool IsTotalLabel(std::string_view text) {
  if (text.size() > 40 || !absl::ascii_isalpha(text.front())) return false;
  if (text.ends_with(':')) text.remove_suffix(1);
  return IsAnyOf(text,
                 {"total", "totals", "subtotal", "sum", "summe", "gesamt", "totaal", "totale"}) ||
         absl::StartsWithIgnoreCase(text, "total ") || absl::EndsWithIgnoreCase(text, " total");
}

// Whether the last row's numbers are the sums of those above them. In a short table that may be
// chance, as with 10, 20 and 30, unless the row also lacks the first cell that the others have.
bool LastRowHoldsSums(Columns columns) {
  const size_t rows = columns.front().size();
  if (rows < 3) return false;
  const double label = columns.front().back(), above = columns.front()[rows - 2];
  const bool lacks_label = is_blank(label) ? !is_blank(above) : is_text(label) && is_number(above);
  if (is_number(label) || (!lacks_label && rows < 5)) return false;
  bool has_sum = false;
  for (const std::span<const double> cells : columns) {
    if (!is_number(cells.back())) continue;
    double sum = 0;
    int terms = 0;
    for (const double cell : cells.first(rows - 1)) {
      if (!is_number(cell) || cell == 0) continue;
      sum += cell;
      ++terms;
    }
    if (std::abs(sum - cells.back()) > 1e-9 * std::abs(sum)) return false;
    has_sum |= terms > 1 && sum != 0;
  }
  return has_sum;
}

// Such as a line that names the source.
bool LastRowIsNote(Columns columns) {
  const size_t rows = columns.front().size();
  if (rows < 2 || columns.size() < 2 || !is_text(columns.front().back())) return false;
  const auto is_blank_in = [&](size_t row) {
    return std::ranges::all_of(columns.subspan(1),
                               [&](auto cells) { return is_blank(cells[row]); });
  };
  return is_blank_in(rows - 1) && !is_blank_in(0) && (columns.size() > 2 || rows > 4);
}

std::string AndMore(size_t count) {
  return count == 1 ? "" : absl::StrCat(" (and ", count - 1, " more like it)");
}

}  // namespace

void CsvRowChecks::AddHeader(std::span<const Field> fields) {
  header_.assign(fields.begin(), fields.end());
}

void CsvRowChecks::AddRow(std::span<const Field> fields) {
  last_row_offset_ = fields.front().offset;
  if (first_row_.empty()) first_row_.assign(fields.begin(), fields.end());
  if (trailing_empty_lines_.count > 0) {
    const Occurrences passed = std::exchange(trailing_empty_lines_, {});
    empty_lines_.Add(passed.first_offset, passed.count);
  }
  const auto label = std::ranges::find_if(fields, IsFilled);
  if (label != fields.end() && IsTotalLabel(label->text) &&
      std::any_of(label + 1, fields.end(), LooksNumeric)) {
    totals_.Add(last_row_offset_);
  }
  if (!header_.empty() && fields.size() > header_.size() &&
      std::ranges::any_of(fields.subspan(header_.size()), IsFilled)) {
    long_rows_.Add(last_row_offset_);
  }
}

void CsvRowChecks::AddEmptyLine(size_t offset) {
  if (!header_.empty() || !first_row_.empty()) trailing_empty_lines_.Add(offset);
}

// Text above numbers, in a row with no number of its own.
bool CsvRowChecks::FirstRowHoldsUnits(Columns columns) const {
  bool has_unit = false;
  for (size_t i = 0; i < first_row_.size() && !columns[i].empty(); ++i) {
    if (is_number(columns[i].front())) return false;
    const auto below = columns[i].subspan(1, std::min(kSampledRows, columns[i].size() - 1));
    has_unit |= is_text(columns[i].front()) &&
                !IsAnyOf(first_row_[i].text, {"n/a", "na", "nan", "null", "none"}) &&
                std::ranges::count_if(below, is_number) > std::ranges::count_if(below, is_text);
  }
  return has_unit;
}

std::vector<CsvDiagnostic> CsvRowChecks::Warnings(Columns columns) const {
  std::vector<CsvDiagnostic> warnings;
  const auto warn = [&](size_t offset, const auto&... problem) {
    warnings.push_back({.problem = absl::StrCat(problem...), .offset = offset});
  };
  const auto is_name = [](const Field& field) { return IsFilled(field) && !LooksNumeric(field); };
  if (std::ranges::any_of(header_, IsFilled) && std::ranges::none_of(header_, is_name)) {
    warn(header_.front().offset,
         "this has only numbers, but is the header; if it is data, start formulas in row 1");
  }
  if (!header_.empty() && FirstRowHoldsUnits(columns)) {
    warn(first_row_.front().offset,
         "this looks like a row of units or a second header, but counts as data; remove it, or "
         "make it the header with --header-row");
  }
  if (totals_.count > 0 || LastRowHoldsSums(columns)) {
    warn(totals_.count > 0 ? totals_.first_offset : last_row_offset_,
         "this looks like a row of totals", AndMore(std::max<size_t>(totals_.count, 1)),
         ", but counts as data, so a sum of its column includes it");
  }
  if (LastRowIsNote(columns)) {
    warn(last_row_offset_, "this looks like a note below the table, but counts as data");
  }
  if (long_rows_.count > 0) {
    warn(long_rows_.first_offset, "this row", AndMore(long_rows_.count),
         " has more fields than the header's ", header_.size());
  }
  if (empty_lines_.count > 0) {
    warn(empty_lines_.first_offset, "this empty line", AndMore(empty_lines_.count),
         " is skipped, so the rows below it move up");
  }
  return warnings;
}

}  // namespace quern::formula
