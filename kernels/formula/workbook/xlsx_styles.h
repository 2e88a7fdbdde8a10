#pragma once

#include <string_view>
#include <vector>

#include "kernels/formula/workbook/format.h"

namespace quern::formula {

// How each cell style of an .xlsx file's styles part rounds numbers. The draft keeps them.
absl::StatusOr<std::vector<const Precision*>> ReadXlsxPrecisions(std::string_view part,
                                                                 std::string_view xml,
                                                                 WorkbookDraft& draft);

}  // namespace quern::formula
