#include "kernels/slice_sizer.h"

#include <algorithm>

#include "base/status_macros.h"
#include "base/work_context.h"

namespace quern {

absl::Status SliceSizer::Run(absl::FunctionRef<absl::StatusOr<double>(double)> work) {
  const auto start = WorkTime();
  ASSIGN_OR_RETURN(const double units, work(budget_));
  Record(units, WorkTime() - start);
  return absl::OkStatus();
}

void SliceSizer::Record(double units, Duration elapsed) {
  constexpr double kMaxChange = 16;
  const double fitting = units * (kSliceDuration / std::max(elapsed, Duration(1e-9)));
  if (elapsed > kSliceDuration) {
    // One stall, such as a first upload, must not undo all that was learnt.
    budget_ = std::max({fitting, budget_ / kMaxChange, least_budget_});
  } else {
    // A short slice is mostly overhead, so it only shows that the device is at least this fast.
    budget_ = std::max(budget_, std::min(fitting, units * kMaxChange));
  }
}

uint64_t PiecesWithin(double budget, double piece_cost, uint64_t remaining) {
  const double pieces = budget / piece_cost;
  return pieces >= static_cast<double>(remaining)
             ? remaining
             : std::max<uint64_t>(1, static_cast<uint64_t>(pieces));
}

}  // namespace quern
