#include "service/scheduler/fleet.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "backends/gpu.h"
#include "base/errors.h"

namespace quern::service {
namespace {

std::string_view BackEndOf(std::string_view id) { return id.substr(0, id.find(':')); }

bool IsNamedBy(const Station& station, std::string_view name) {
  if (name == "auto") return station.device.AsCpu() || station.device.info().is_accelerator;
  return name == station.id() || name == BackEndOf(station.id());
}

bool IsSameCard(const DeviceInfo& a, const DeviceInfo& b) {
  return !a.uuid.empty() && a.uuid == b.uuid && BackEndOf(a.id) != BackEndOf(b.id);
}

}  // namespace

Card::Card(Device& first, size_t queue_capacity)
    : calls(queue_capacity, "calls on " + first.info().id),
      queue(first.AsCpu() ? first.info().compute_units : 1),
      memory(first.AsGpu() ? first.AsGpu()->memory() : HostMemory()) {}

absl::StatusOr<std::unique_ptr<Fleet>> Fleet::Create(DeviceInventory inventory, Options options) {
  std::unique_ptr<Fleet> fleet(new Fleet(std::move(inventory), std::move(options)));
  for (const auto& device : fleet->inventory_.devices) {
    const absl::Status status = fleet->Enlist(*device);
    if (status.ok()) continue;
    const std::string problem = absl::StrCat("failed the known-answer test: ", status.message());
    if (device->AsCpu()) return absl::InternalError("the CPU " + problem);
    fleet->inventory_.unavailable.push_back(
        {device->info().id, device->info().name + " " + problem});
  }
  return fleet;
}

absl::Status Fleet::Enlist(Device& device) {
  RETURN_IF_ERROR(options_.check(device));
  ASSIGN_OR_RETURN(const probe::Speeds speeds, options_.find_speeds(device));
  Gpu* gpu = device.AsGpu();
  auto card = std::ranges::find_if(cards_, [&](const Card& known) {
    return IsSameCard(known.devices.front()->info(), device.info());
  });
  if (card == cards_.end()) {
    card = cards_.emplace(card, device, options_.queue_capacity);
    if (gpu != nullptr) {
      gpu->memory().SetLimit(std::min(options_.max_device_bytes, gpu->info().memory_bytes),
                             options_.memory_share);
    }
  } else {
    gpu->ShareMemoryOf(*card->devices.front()->AsGpu());
  }
  card->devices.push_back(&device);
  stations_.push_back({device, *card, speeds});
  return absl::OkStatus();
}

absl::StatusOr<std::vector<const Station*>> Fleet::Select(std::string_view devices) const {
  const std::string names = devices.empty() ? "auto" : absl::AsciiStrToLower(devices);
  std::vector<const Station*> selected;
  for (std::string_view name : absl::StrSplit(names, ',')) {
    name = absl::StripAsciiWhitespace(name);
    bool is_known = false;
    for (const Station& station : stations_) {
      if (!IsNamedBy(station, name)) continue;
      is_known = true;
      const auto shares_card = [&](const Station* other) { return &other->card == &station.card; };
      if (std::ranges::none_of(selected, shares_card)) selected.push_back(&station);
    }
    if (!is_known) return NoSuchDevice(name);
  }
  return selected;
}

absl::Status Fleet::NoSuchDevice(std::string_view name) const {
  for (const UnavailableDevice& absent : unavailable()) {
    if (absent.id == name || absent.id == BackEndOf(name) || BackEndOf(absent.id) == name) {
      return WithReason(absl::FailedPreconditionError(absl::StrCat(
                            "device ", Quote(name), " is unavailable: ", absent.reason)),
                        "DEVICE_UNAVAILABLE");
    }
  }
  std::string known = "auto";
  for (const Station& station : stations_) absl::StrAppend(&known, ", ", station.id());
  return WithReason(absl::NotFoundError(
                        absl::StrCat("there is no device ", Quote(name), "; choose from ", known)),
                    "UNKNOWN_DEVICE");
}

absl::Status Fleet::Diagnose(absl::Status failure) {
  if (failure.ok() || ReasonOf(failure) != "DEVICE_FAILURE") return failure;
  const absl::MutexLock one_at_a_time(diagnosing_);
  if (!health().ok()) return ShuttingDown();
  for (const Station& station : stations().subspan(1)) {
    const absl::Status check = options_.check(station.device);
    if (check.ok() || absl::IsResourceExhausted(check)) continue;
    const absl::MutexLock lock(mutex_);
    health_ =
        WithReason(absl::InternalError(absl::StrCat(
                       station.id(), " is lost until the daemon restarts: ", failure.message())),
                   "DEVICE_LOST");
    return health_;
  }
  return failure;
}

absl::Status Fleet::health() const {
  const absl::MutexLock lock(mutex_);
  return health_;
}

absl::Status ShuttingDown() {
  return WithReason(absl::UnavailableError("the daemon is shutting down"), "SHUTTING_DOWN");
}

}  // namespace quern::service
