#pragma once

#include "kernels/formula/workbook/format.h"
#include "kernels/formula/workbook/xlsx_cells.h"

namespace quern::formula {

// Fills each sheet's draft from its part, with the threads sharing even one long sheet.
absl::Status ReadXlsxSheets(WorkbookDraft& draft, const XlsxSettings& settings,
                            ThreadPool& threads);

}  // namespace quern::formula
