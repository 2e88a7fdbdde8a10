#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernels/formula/workbook/format.h"

namespace quern::formula {

// An .xlsx or .ods file, whose bytes and thread pool must outlive this.
class Workbook {
 public:
  struct Options {
    uint64_t seed = 0;
    // Under which the result will be saved, such as "xlsx". Empty if that does not matter.
    std::string_view extension;
  };

  struct Change {
    ColumnId place;
    int64_t row;
    double stored, fresh;
  };

  // `reserve` is asked for memory before that is used.
  static absl::StatusOr<Workbook> Read(std::string_view bytes, const Options& options,
                                       ThreadPool& threads,
                                       absl::FunctionRef<absl::Status(double bytes)> reserve);

  // With every formula pending or omitted. It may be moved out.
  Grid& grid() { return grid_; }

  // The next three take that grid once it has been recalculated, and this one comes first. It omits
  // or warns of the changed cells that depend on the locale, as locale_check.h describes.
  absl::Status CheckLocale(Grid& grid);
  // Reports each cell whose value has changed by more than the relative tolerance.
  absl::Status FindChanges(Grid& grid, double tolerance,
                           absl::FunctionRef<void(const Change&)> report) const;
  // The file with fresh values, and all else as it was. If cells were omitted, it also asks a
  // spreadsheet to recalculate it on opening, where its format can.
  absl::StatusOr<std::string> Write(Grid& grid) const;

  bool can_ask_for_recalculation() const { return draft_.recalculation_mark.has_value(); }
  // What was left out in reading it.
  const std::vector<std::string>& warnings() const { return draft_.warnings; }

 private:
  Workbook(Package package, WorkbookDraft draft, Grid grid, ThreadPool& threads)
      : package_(std::move(package)),
        draft_(std::move(draft)),
        grid_(std::move(grid)),
        threads_(&threads) {}

  Package package_;
  WorkbookDraft draft_;
  Grid grid_;
  ThreadPool* threads_;
};

}  // namespace quern::formula
