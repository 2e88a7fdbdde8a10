#include "service/scheduler/progress_meter.h"

#include <algorithm>
#include <numeric>

namespace quern::service {

double ProgressMeter::Advance(size_t part, double fraction, absl::Time start, absl::Time end) {
  constexpr absl::Duration kWindow = absl::Seconds(5);
  fraction = std::clamp(fraction, parts_[part], 1.0);
  const double share = (fraction - parts_[part]) / parts_.size();
  parts_[part] = fraction;

  // Slices that only build tables come before the rate's window.
  if (latest_.computed == 0) older_ = newer_ = {start, 0};
  latest_ = {std::max(end, latest_.time), latest_.computed + share};
  if (latest_.time - newer_.time >= kWindow) older_ = std::exchange(newer_, latest_);
  return share;
}

double ProgressMeter::fraction() const {
  return std::accumulate(parts_.begin(), parts_.end(), 0.0) / parts_.size();
}

double ProgressMeter::fraction_per_second() const {
  if (latest_.time <= older_.time) return 0;
  return (latest_.computed - older_.computed) / absl::ToDoubleSeconds(latest_.time - older_.time);
}

}  // namespace quern::service
