#include "service/scheduler/device_pool.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "backends/gpu.h"
#include "base/errors.h"

namespace quern::service {
namespace {

std::string_view BackEndOf(std::string_view id) { return id.substr(0, id.find(':')); }

bool IsNamedBy(const ScheduledDevice& scheduled, std::string_view name) {
  if (name == "auto") return scheduled.device.AsCpu() || scheduled.device.info().is_accelerator;
  return name == scheduled.id() || name == BackEndOf(scheduled.id());
}

bool IsSameHardware(const DeviceInfo& a, const DeviceInfo& b) {
  return !a.uuid.empty() && a.uuid == b.uuid && BackEndOf(a.id) != BackEndOf(b.id);
}

}  // namespace

PhysicalDevice::PhysicalDevice(Device& first, size_t queue_capacity)
    : calls(queue_capacity, "calls on " + first.info().id),
      queue(first.AsCpu() ? first.info().compute_units : 1),
      memory(first.AsGpu() ? first.AsGpu()->memory() : HostMemory()) {}

absl::StatusOr<std::unique_ptr<DevicePool>> DevicePool::Create(DeviceInventory inventory,
                                                               Options options) {
  std::unique_ptr<DevicePool> device_pool(new DevicePool(std::move(inventory), std::move(options)));
  for (const auto& device : device_pool->inventory_.devices) {
    const absl::Status status = device_pool->Add(*device);
    if (status.ok()) continue;
    const std::string problem = absl::StrCat("failed the known-answer test: ", status.message());
    if (device->AsCpu()) return absl::InternalError("the CPU " + problem);
    device_pool->inventory_.unavailable.push_back(
        {device->info().id, device->info().name + " " + problem});
  }
  return device_pool;
}

absl::Status DevicePool::Add(Device& device) {
  RETURN_IF_ERROR(options_.check(device));
  ASSIGN_OR_RETURN(const probe::Speeds speeds, options_.find_speeds(device));
  Gpu* gpu = device.AsGpu();
  auto physical = std::ranges::find_if(physical_devices_, [&](const PhysicalDevice& known) {
    return IsSameHardware(known.devices.front()->info(), device.info());
  });
  if (physical == physical_devices_.end()) {
    physical = physical_devices_.emplace(physical, device, options_.queue_capacity);
    if (gpu != nullptr) {
      gpu->memory().SetLimit(std::min(options_.max_device_bytes, gpu->info().memory_bytes),
                             options_.memory_share);
    }
  } else {
    gpu->ShareMemoryOf(*physical->devices.front()->AsGpu());
  }
  physical->devices.push_back(&device);
  devices_.push_back({device, *physical, speeds});
  return absl::OkStatus();
}

absl::StatusOr<std::vector<const ScheduledDevice*>> DevicePool::Select(
    std::string_view devices) const {
  const std::string names = devices.empty() ? "auto" : absl::AsciiStrToLower(devices);
  std::vector<const ScheduledDevice*> selected;
  for (std::string_view name : absl::StrSplit(names, ',')) {
    name = absl::StripAsciiWhitespace(name);
    bool is_known = false;
    for (const ScheduledDevice& scheduled : devices_) {
      if (!IsNamedBy(scheduled, name)) continue;
      is_known = true;
      const auto shares_hardware = [&](const ScheduledDevice* other) {
        return &other->physical == &scheduled.physical;
      };
      if (std::ranges::none_of(selected, shares_hardware)) selected.push_back(&scheduled);
    }
    if (!is_known) return NoSuchDevice(name);
  }
  return selected;
}

absl::Status DevicePool::NoSuchDevice(std::string_view name) const {
  for (const UnavailableDevice& absent : unavailable()) {
    if (absent.id == name || absent.id == BackEndOf(name) || BackEndOf(absent.id) == name) {
      return WithReason(absl::FailedPreconditionError(absl::StrCat(
                            "device ", Quote(name), " is unavailable: ", absent.reason)),
                        Reason::kDeviceUnavailable);
    }
  }
  std::string known = "auto";
  for (const ScheduledDevice& scheduled : devices_) absl::StrAppend(&known, ", ", scheduled.id());
  return WithReason(absl::NotFoundError(
                        absl::StrCat("there is no device ", Quote(name), "; choose from ", known)),
                    Reason::kUnknownDevice);
}

absl::Status DevicePool::Diagnose(absl::Status failure) {
  if (failure.ok() || !HasReason(failure, Reason::kDeviceFailure)) return failure;
  const std::scoped_lock one_at_a_time(diagnosing_);
  if (!health().ok()) return ShuttingDown();
  for (const ScheduledDevice& scheduled : devices().subspan(1)) {
    const absl::Status check = options_.check(scheduled.device);
    if (check.ok() || absl::IsResourceExhausted(check)) continue;
    const std::scoped_lock lock(mutex_);
    health_ =
        WithReason(absl::InternalError(absl::StrCat(
                       scheduled.id(), " is lost until the daemon restarts: ", failure.message())),
                   Reason::kDeviceLost);
    return health_;
  }
  return failure;
}

absl::Status DevicePool::health() const {
  const std::scoped_lock lock(mutex_);
  return health_;
}

absl::Status ShuttingDown() {
  return WithReason(absl::UnavailableError("the daemon is shutting down"), Reason::kShuttingDown);
}

}  // namespace quern::service
