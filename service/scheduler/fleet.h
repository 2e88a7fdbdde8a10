#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/device.h"
#include "base/memory_budget.h"
#include "kernels/probe/speeds.h"
#include "service/scheduler/device_queue.h"
#include "service/scheduler/quota.h"

namespace quern::service {

// One piece of hardware, which CUDA and OpenCL may each show as a device.
struct Card {
  Card(Device& first, size_t queue_capacity);

  std::vector<Device*> devices;
  Quota calls;  // Jobs have limits of their own.
  DeviceQueue queue;
  MemoryBudget& memory;
};

// A device as the scheduler sees it.
struct Station {
  Device& device;
  Card& card;
  probe::Speeds speeds;

  const std::string& id() const { return device.info().id; }
  bool is_second_view() const { return card.devices.front() != &device; }
};

// The devices that serve. Thread-safe.
class Fleet {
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
  static absl::StatusOr<std::unique_ptr<Fleet>> Create(DeviceInventory inventory, Options options);

  std::span<const Station> stations() const { return stations_; }
  std::span<const UnavailableDevice> unavailable() const { return inventory_.unavailable; }
  Cpu& cpu() const { return *stations_.front().device.AsCpu(); }
  DeviceQueue& cpu_queue() const { return stations_.front().card.queue; }

  // The devices that a request's `device` allows, with no card twice.
  absl::StatusOr<std::vector<const Station*>> Select(std::string_view devices) const;

  // Passes on a failure. Drivers do not say which of theirs are fatal, so after a DEVICE_FAILURE
  // the GPUs are checked again. If one fails, the result is DEVICE_LOST for the first caller to
  // find out, who is probably the cause, and SHUTTING_DOWN for later ones.
  absl::Status Diagnose(absl::Status failure);

  // Not OK once a device is lost. Only a new process can use it again.
  absl::Status health() const;

 private:
  Fleet(DeviceInventory inventory, Options options)
      : inventory_(std::move(inventory)), options_(std::move(options)) {}

  absl::Status Enlist(Device& device);
  absl::Status NoSuchDevice(std::string_view name) const;

  DeviceInventory inventory_;
  const Options options_;
  std::list<Card> cards_;
  std::vector<Station> stations_;

  absl::Mutex diagnosing_;
  mutable absl::Mutex mutex_;
  absl::Status health_ ABSL_GUARDED_BY(mutex_);
};

// What work is told when the daemon stops.
absl::Status ShuttingDown();

}  // namespace quern::service
