// The devices that the daemon computes on: which a request may use, and whether one has been lost.

#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <list>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "backends/device.h"
#include "base/memory_budget.h"
#include "kernels/probe/speeds.h"
#include "service/scheduler/device_queue.h"
#include "service/scheduler/quota.h"

namespace quern::service {

// One piece of hardware. CUDA and OpenCL may each show it as a device, and then share its queue and
// its memory limit.
struct PhysicalDevice {
  PhysicalDevice(Device& first, size_t queue_capacity);

  std::vector<Device*> devices;
  Quota calls;  // Of calls in the queue. Jobs have limits of their own.
  DeviceQueue queue;
  MemoryBudget& memory;
};

// A back end's device, with its hardware and its measured speeds.
struct ScheduledDevice {
  Device& device;
  PhysicalDevice& physical;
  probe::Speeds speeds;

  const std::string& id() const { return device.info().id; }
  // Whether an earlier device is the same hardware.
  bool is_alias() const { return physical.devices.front() != &device; }
};

// Thread-safe.
class DevicePool {
 public:
  struct Options {
    size_t queue_capacity = 64;
    size_t max_device_bytes = SIZE_MAX;
    double memory_share = 1;  // Of a GPU's, for one identity.
    // Fails for a device that must not serve.
    std::function<absl::Status(Device&)> check;
    std::function<absl::StatusOr<probe::Speeds>(Device&)> find_speeds;
  };

  // The inventory's first device is the CPU. Any other that fails its check becomes unavailable.
  static absl::StatusOr<std::unique_ptr<DevicePool>> Create(DeviceInventory inventory,
                                                            Options options);

  std::span<const ScheduledDevice> devices() const { return devices_; }
  std::span<const UnavailableDevice> unavailable() const { return inventory_.unavailable; }
  Cpu& cpu() const { return *devices_.front().device.AsCpu(); }
  DeviceQueue& cpu_queue() const { return devices_.front().physical.queue; }

  // The devices that a request's `device` allows, with no physical device twice.
  absl::StatusOr<std::vector<const ScheduledDevice*>> Select(std::string_view devices) const;

  // Passes on a failure. Drivers do not say which of theirs are fatal, so after a DEVICE_FAILURE
  // the GPUs are checked again. If one fails, the result is DEVICE_LOST for the first caller to
  // find out, who is probably the cause, and SHUTTING_DOWN for later ones.
  absl::Status Diagnose(absl::Status failure);

  // Not OK once a device is lost. Only a new process can use it again.
  absl::Status health() const;

 private:
  DevicePool(DeviceInventory inventory, Options options)
      : inventory_(std::move(inventory)), options_(std::move(options)) {}

  absl::Status Add(Device& device);
  absl::Status NoSuchDevice(std::string_view name) const;

  DeviceInventory inventory_;
  const Options options_;
  std::list<PhysicalDevice> physical_devices_;
  std::vector<ScheduledDevice> devices_;

  std::mutex diagnosing_;
  mutable std::mutex mutex_;
  absl::Status health_ ABSL_GUARDED_BY(mutex_);
};

// What work is told when the daemon stops.
absl::Status ShuttingDown();

}  // namespace quern::service
