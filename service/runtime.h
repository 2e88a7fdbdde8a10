#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "backends/device.h"
#include "service/device_queue.h"
#include "service/handle_store.h"

namespace quern::service {

// What all calls share: the devices, a queue for each, and resident data. It knows no workload and
// no transport. Thread-safe.
class Runtime {
 public:
  struct Options {
    size_t queue_capacity = 64;
    HandleStore::Options handles;
  };

  // The inventory's first device is the CPU.
  Runtime(DeviceInventory inventory, const Options& options);

  const DeviceInventory& inventory() const { return inventory_; }
  Cpu& cpu() const { return *inventory_.devices.front()->AsCpu(); }
  HandleStore& handles() { return handles_; }
  const HandleStore& handles() const { return handles_; }
  size_t QueueLength(const Device& device) const { return queues_.at(&device).length(); }

  // The device with this id. For "auto" or nothing, the first accelerator, or else the CPU.
  absl::StatusOr<Device*> Select(std::string_view id) const;

  // As DeviceQueue::Run.
  absl::StatusOr<Timing> Run(const Device& device, Task& task, StopCheck should_stop);

  // Tasks that are unfinished at this time stop with UNAVAILABLE.
  void StopTasksAt(absl::Time time) { stop_time_ = absl::ToUnixNanos(time); }

 private:
  DeviceInventory inventory_;  // First, so that it outlives the buffers in the store.
  std::map<const Device*, DeviceQueue> queues_;
  HandleStore handles_;
  std::atomic<int64_t> stop_time_ = INT64_MAX;
};

// One workload's engine for each device.
template <typename Engine>
class Engines {
 public:
  template <typename... Arguments>
  explicit Engines(const Runtime& runtime, Arguments&... arguments) {
    for (const auto& device : runtime.inventory().devices) {
      engines_.try_emplace(device.get(), *device, arguments...);
    }
  }

  Engine& operator[](const Device* device) { return engines_.at(device); }

 private:
  std::map<const Device*, Engine> engines_;
};

}  // namespace quern::service
