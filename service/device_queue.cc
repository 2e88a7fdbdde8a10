#include "service/device_queue.h"

#include <chrono>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"

namespace quern::service {
namespace {

constexpr absl::Duration kStopCheckInterval = absl::Milliseconds(10);

class Stopwatch {
 public:
  // The time since the last lap.
  absl::Duration Lap() {
    const auto previous = std::exchange(lap_start_, std::chrono::steady_clock::now());
    return absl::FromChrono(lap_start_ - previous);
  }

 private:
  std::chrono::steady_clock::time_point lap_start_ = std::chrono::steady_clock::now();
};

}  // namespace

absl::StatusOr<Timing> DeviceQueue::Run(Task& task, StopCheck should_stop) {
  if (const absl::MutexLock lock(mutex_); length_ < capacity_) {
    ++length_;
  } else {
    return WithReason(absl::ResourceExhaustedError(absl::StrCat(
                          "the device already has ", capacity_, " calls; try again later")),
                      "QUEUE_FULL");
  }
  const absl::Cleanup depart = [&] {
    const absl::MutexLock lock(mutex_);
    --length_;
  };

  Timing timing;
  Stopwatch stopwatch;
  do {
    RETURN_IF_ERROR(should_stop());
    RETURN_IF_ERROR(task.Prepare());
  } while (!task.prepared());
  timing.compiling = stopwatch.Lap();
  while (!task.done()) {
    absl::CondVar place;
    const absl::Cleanup leave = [&] { Leave(place); };
    if (const absl::Status stop = WaitForTurn(place, should_stop); !stop.ok()) {
      return WithContext(stop, absl::StrFormat("%.3g%% done", 100 * task.progress()));
    }
    timing.queued += stopwatch.Lap();
    RETURN_IF_ERROR(task.RunSlice());
    timing.computing += stopwatch.Lap();
  }
  return timing;
}

size_t DeviceQueue::length() const {
  const absl::MutexLock lock(mutex_);
  return length_;
}

absl::Status DeviceQueue::WaitForTurn(absl::CondVar& place, StopCheck should_stop) {
  {
    const absl::MutexLock lock(mutex_);
    line_.push_back(&place);
  }
  for (bool is_first = false; !is_first;) {
    RETURN_IF_ERROR(should_stop());
    const absl::MutexLock lock(mutex_);
    if (line_.front() != &place) place.WaitWithTimeout(&mutex_, kStopCheckInterval);
    is_first = line_.front() == &place;
  }
  return absl::OkStatus();
}

void DeviceQueue::Leave(absl::CondVar& place) {
  const absl::MutexLock lock(mutex_);
  line_.remove(&place);
  if (!line_.empty()) line_.front()->Signal();
}

}  // namespace quern::service
