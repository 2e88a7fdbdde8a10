#pragma once

#include "kernels/formula/workbook/format.h"

namespace quern::formula {

// Asks for so many more bytes of memory, and says why they cannot be had.
using Reserve = absl::FunctionRef<absl::Status(double bytes)>;

// Parses each run of formulas once, and lays out the columns. Of the drafts it leaves the stored
// results, whose texts are then in the grid's pool.
absl::StatusOr<Grid> Assemble(WorkbookDraft& draft, ThreadPool& threads, Reserve reserve);

}  // namespace quern::formula
