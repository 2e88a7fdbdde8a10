#pragma once

// Reads the cells of every sheet of an .xlsx file, with several threads even for one long sheet.

#include "kernels/formula/workbook/raw_workbook.h"
#include "kernels/formula/workbook/xlsx_cells.h"

namespace quern::formula {

absl::Status ReadXlsxSheets(RawWorkbook& raw, const XlsxSettings& settings, ThreadPool& threads);

}  // namespace quern::formula
