#include "service/scheduler/placement.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"

namespace quern::service {
namespace {

// Work that is new to a GPU has buffers to allocate and perhaps a program to compile, so it must
// gain at least this much by going there.
constexpr double kGpuEntrySeconds = 500e-6;
// Shorter parts spend too much on starting, and more of them balance the load no better.
constexpr double kShortestPartSeconds = 0.25;
constexpr size_t kMostPartsPerGpu = 32;
constexpr double kShortestSpreadSeconds = 0.05;
// A slower GPU would still be on its last part long after the others had finished.
constexpr double kSlowestHelper = 4;

struct Prediction {
  Placement::Assignment assignment;
  double seconds_alone;
  double seconds_in_queue;
};

Prediction PredictTimes(const ScheduledDevice& scheduled, const ResourceEstimate& estimate) {
  double seconds = scheduled.speeds.SecondsFor(estimate, scheduled.device.info());
  if (scheduled.device.AsGpu() && estimate.resident_bytes <= estimate.copied_bytes) {
    seconds += kGpuEntrySeconds;
  }
  // Queues come and go while a long job stays put, so the longest counts only four times.
  const double length = scheduled.physical.queue.length();
  return {{&scheduled, estimate}, seconds, seconds * (1 + 3 * length / (length + 2))};
}

}  // namespace

absl::StatusOr<Placement> Place(const Work& work,
                                std::span<const ScheduledDevice* const> candidates,
                                size_t part_count) {
  std::vector<Prediction> predictions;
  absl::Status refusal;
  for (const ScheduledDevice* scheduled : candidates) {
    ResourceEstimate estimate = work.EstimateOn(scheduled->device);
    if (scheduled->device.AsCpu()) estimate.device_bytes += std::exchange(estimate.host_bytes, 0);
    const absl::Status fits =
        scheduled->physical.memory.CheckFits(estimate.device_bytes + estimate.resident_bytes);
    if (fits.ok()) predictions.push_back(PredictTimes(*scheduled, estimate));
    refusal.Update(fits.ok() || estimate.advice.empty() ? fits
                                                        : WithContext(fits, estimate.advice));
  }
  if (predictions.empty()) return refusal;
  std::ranges::stable_sort(predictions, {}, &Prediction::seconds_in_queue);

  const Prediction best = predictions.front();
  const auto can_help = [&](const Prediction& prediction) {
    return best.assignment.scheduled->device.AsGpu() &&
           prediction.assignment.scheduled->device.AsGpu() &&
           prediction.seconds_alone <= kSlowestHelper * best.seconds_alone;
  };
  if (part_count == 0) {
    const size_t gpus = std::ranges::count_if(predictions, can_help);
    const auto rounds = static_cast<size_t>(
        std::clamp<double>(best.seconds_alone / kShortestPartSeconds / std::max<size_t>(gpus, 1), 1,
                           kMostPartsPerGpu));
    const bool spreads = gpus > 1 && best.seconds_alone >= kShortestSpreadSeconds;
    part_count = spreads ? std::min(gpus * rounds, work.info().max_parts) : 1;
  }

  Placement placement{.assignments = {best.assignment}, .part_count = part_count};
  for (const Prediction& prediction : std::span(predictions).subspan(1)) {
    if (can_help(prediction) && placement.assignments.size() < part_count) {
      placement.assignments.push_back(prediction.assignment);
    }
  }
  return placement;
}

}  // namespace quern::service
