#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernels/formula/workbook/format.h"

namespace quern::formula {

// An .xlsx or .ods file, whose bytes must outlive this.
class Workbook {
 public:
  struct Options {
    size_t threads = 1;
    uint64_t seed = 0;
  };

  struct Change {
    ColumnId place;
    int64_t row;
    double stored, fresh;
  };

  // `reserve` is asked for memory before that is used.
  static absl::StatusOr<Workbook> Read(std::string_view bytes, const Options& options,
                                       absl::FunctionRef<absl::Status(double bytes)> reserve);

  // With every formula pending or omitted. It may be moved out.
  Grid& grid() { return grid_; }

  // These take that grid once it has been recalculated. Numbers whose relative difference is within
  // the tolerance have not changed.
  absl::Status FindChanges(Grid& grid, double tolerance,
                           absl::FunctionRef<void(const Change&)> report) const;
  // The file with fresh values, and all else as it was.
  absl::StatusOr<std::string> Write(Grid& grid) const;

 private:
  Workbook(Package package, WorkbookDraft draft, Grid grid, size_t threads)
      : package_(std::move(package)),
        draft_(std::move(draft)),
        grid_(std::move(grid)),
        threads_(threads) {}

  Package package_;
  WorkbookDraft draft_;
  Grid grid_;
  size_t threads_;
};

}  // namespace quern::formula
