#include "service/runtime.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/errors.h"

namespace quern::service {

Runtime::Runtime(DeviceInventory inventory, const Options& options)
    : inventory_(std::move(inventory)), handles_(options.handles) {
  for (const auto& device : inventory_.devices) {
    queues_.try_emplace(device.get(), options.queue_capacity);
  }
}

absl::StatusOr<Device*> Runtime::Select(std::string_view id) const {
  const std::string wanted = absl::AsciiStrToLower(id);
  const bool is_auto = wanted.empty() || wanted == "auto";
  std::string known = "auto";
  for (const auto& device : inventory_.devices) {
    const DeviceInfo& info = device->info();
    if (is_auto ? info.is_accelerator : info.id == wanted || info.id == wanted + ":0") {
      return device.get();
    }
    absl::StrAppend(&known, ", ", info.id);
  }
  if (is_auto) return inventory_.devices.front().get();

  for (const UnavailableDevice& absent : inventory_.unavailable) {
    if (absent.id == wanted || absent.id == wanted.substr(0, wanted.find(':'))) {
      return WithReason(absl::FailedPreconditionError(
                            absl::StrCat("device ", Quote(id), " is unavailable: ", absent.reason)),
                        "DEVICE_UNAVAILABLE");
    }
  }
  return WithReason(
      absl::NotFoundError(absl::StrCat("there is no device ", Quote(id), "; choose from ", known)),
      "UNKNOWN_DEVICE");
}

absl::StatusOr<Timing> Runtime::Run(const Device& device, Task& task, StopCheck should_stop) {
  return queues_.at(&device).Run(task, [&] {
    if (absl::GetCurrentTimeNanos() < stop_time_) return should_stop();
    return WithReason(absl::UnavailableError("the daemon is shutting down"), "SHUTTING_DOWN");
  });
}

}  // namespace quern::service
