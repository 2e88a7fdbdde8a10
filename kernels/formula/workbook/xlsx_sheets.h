#pragma once

#include "kernels/formula/workbook/format.h"

namespace quern::formula {

// Fills each sheet's draft from its part, with the threads sharing even one long sheet.
absl::Status ReadXlsxSheets(WorkbookDraft& draft, ThreadPool& threads);

}  // namespace quern::formula
