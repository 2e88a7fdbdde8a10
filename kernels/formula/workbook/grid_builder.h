#pragma once

// Turns a RawWorkbook into a Grid that is ready to recalculate.

#include "kernels/formula/workbook/raw_workbook.h"

namespace quern::formula {

// Reserves so many more bytes of memory, or returns why it cannot.
using Reserve = absl::FunctionRef<absl::Status(double bytes)>;

// Parses each run of formulas once, and lays out the columns. It consumes the constants of `raw`,
// and moves the texts of its stored results into the grid's pool.
absl::StatusOr<Grid> BuildGrid(RawWorkbook& raw, ThreadPool& threads, Reserve reserve);

}  // namespace quern::formula
