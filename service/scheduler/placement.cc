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

struct Offer {
  Placement::Seat seat;
  double seconds_alone;
  double seconds_in_queue;
};

Offer MakeOffer(const Station& station, const Demand& demand) {
  double seconds = station.speeds.SecondsFor(demand, station.device.info());
  if (station.device.AsGpu() && demand.resident_bytes <= demand.copied_bytes) {
    seconds += kGpuEntrySeconds;
  }
  // Queues come and go while a long job stays put, so the longest counts only four times.
  const double length = station.card.queue.length();
  return {{&station, demand}, seconds, seconds * (1 + 3 * length / (length + 2))};
}

}  // namespace

absl::StatusOr<Placement> Place(const Work& work, std::span<const Station* const> candidates,
                                size_t part_count) {
  std::vector<Offer> offers;
  absl::Status refusal;
  for (const Station* station : candidates) {
    Demand demand = work.DemandOn(station->device);
    if (station->device.AsCpu()) demand.device_bytes += std::exchange(demand.host_bytes, 0);
    const absl::Status fits =
        station->card.memory.CheckFits(demand.device_bytes + demand.resident_bytes);
    if (fits.ok()) offers.push_back(MakeOffer(*station, demand));
    refusal.Update(fits.ok() || demand.advice.empty() ? fits : WithContext(fits, demand.advice));
  }
  if (offers.empty()) return refusal;
  std::ranges::stable_sort(offers, {}, &Offer::seconds_in_queue);

  const Offer best = offers.front();
  const auto can_help = [&](const Offer& offer) {
    return best.seat.station->device.AsGpu() && offer.seat.station->device.AsGpu() &&
           offer.seconds_alone <= kSlowestHelper * best.seconds_alone;
  };
  if (part_count == 0) {
    const size_t gpus = std::ranges::count_if(offers, can_help);
    const auto rounds = static_cast<size_t>(
        std::clamp<double>(best.seconds_alone / kShortestPartSeconds / std::max<size_t>(gpus, 1), 1,
                           kMostPartsPerGpu));
    const bool spreads = gpus > 1 && best.seconds_alone >= kShortestSpreadSeconds;
    part_count = spreads ? std::min(gpus * rounds, work.outline().max_parts) : 1;
  }

  Placement placement{.seats = {best.seat}, .part_count = part_count};
  for (const Offer& offer : std::span(offers).subspan(1)) {
    if (can_help(offer) && placement.seats.size() < part_count) {
      placement.seats.push_back(offer.seat);
    }
  }
  return placement;
}

}  // namespace quern::service
