#pragma once

// Reads how the cell styles of an .xlsx file round numbers, for "precision as displayed".

#include <string_view>
#include <vector>

#include "kernels/formula/workbook/raw_workbook.h"

namespace quern::formula {

// Returns a precision for each style, or null if it rounds nothing. `raw` owns them.
absl::StatusOr<std::vector<const Precision*>> ReadXlsxPrecisions(std::string_view part,
                                                                 std::string_view xml,
                                                                 RawWorkbook& raw);

}  // namespace quern::formula
