#pragma once

// Splits CSV into fields, and detects a file's separator and its header line.

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/scanner.h"

namespace quern::formula {

struct Field {
  // Points into the file, so a quotation mark within quotes is still doubled.
  std::string_view text;
  bool is_quoted = false;
  size_t offset = 0;

  bool IsEmpty() const { return text.empty() && !is_quoted; }
  // The text that the field stands for.
  std::string Unescaped() const;
};

// Reads one line, or more if a quoted field holds line breaks. Spaces around a field are dropped,
// except inside quotes.
absl::Status ReadRecord(Scanner& in, char separator, std::vector<Field>& fields);

// Whether it could be a number or a date.
bool LooksNumeric(const Field& field);

// Whether a whole number has more than the 15 digits that any double holds and spreadsheets show,
// which makes it an identifier.
inline bool HasTooManyDigits(std::string_view digits) {
  return digits.size() > 15 && digits.find_last_not_of('0') + 1 > 15;
}

// Whether a spreadsheet that opens the file would run this text as a formula, or would do so after
// any apostrophes. Such text is written with one more apostrophe first, and read with one less.
bool NeedsApostrophe(std::string_view text);

struct CsvDialect {
  char separator = ',';
  std::string_view titles;  // The lines above row 1 that were taken for titles.
};

// Moves `in` to row 1, which is `header_line` unless that is 0.
absl::StatusOr<CsvDialect> DetectDialect(Scanner& in, size_t header_line);

}  // namespace quern::formula
