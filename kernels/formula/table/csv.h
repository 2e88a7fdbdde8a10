#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/formula/table/table.h"

namespace quern::formula {

inline constexpr size_t kMaxCsvCells = size_t{1} << 28;
inline constexpr size_t kMaxCsvOutputBytes = size_t{4} << 30;

struct CsvOptions {
  // Otherwise quotes only protect separators, and "12" is a number.
  bool quoted_is_text = false;
  // Whether rows such as ",," stay as blank rows. They always do if quoted_is_text.
  bool keep_empty_rows = false;
  // Whether row 1 is set apart as Column::header. No formula can start there then.
  bool has_header = true;
};

// Reads a table as spreadsheets save it. The separator and the decimal mark come from the content.
// Title lines above the header and empty lines do not count as rows.
absl::StatusOr<Table> ReadCsv(std::string_view file, const CsvOptions& options);

// The headers, then columns of equal length. Text is always quoted and numbers round-trip, so
// reading with quoted_is_text gives back the same cells.
absl::StatusOr<std::string> WriteCsv(std::span<const Column> columns);

}  // namespace quern::formula
