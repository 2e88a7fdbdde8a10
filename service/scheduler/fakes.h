// Devices and work that do nothing, for testing the scheduler.

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "base/testing.h"
#include "service/scheduler/device_pool.h"
#include "service/scheduler/work.h"

namespace quern::service {

struct FakeGpu {
  std::string id;
  std::string uuid;
  double operations_per_second = 1e13;
  bool is_accelerator = true;
};

// A CPU of 1e11 operations a second, and GPUs with 1 GB each.
inline std::unique_ptr<DevicePool> MakeDevicePool(
    const std::vector<FakeGpu>& gpus,
    std::function<absl::Status(Device&)> check = [](Device&) { return absl::OkStatus(); }) {
  DeviceInventory inventory;
  inventory.devices.push_back(std::make_unique<Cpu>(1));
  std::map<std::string, probe::Speeds> speeds = {{"cpu", {1e11, 1e11, 0, 1e10}}};
  for (const FakeGpu& gpu : gpus) {
    const DeviceInfo info{.id = gpu.id,
                          .uuid = gpu.uuid,
                          .is_accelerator = gpu.is_accelerator,
                          .compute_units = 100,
                          .memory_bytes = 1'000'000'000};
    inventory.devices.push_back(
        std::make_unique<Gpu>(info, Gpu::Components(), ProgramCache::Options()));
    speeds[gpu.id] = {gpu.operations_per_second, gpu.operations_per_second, 1e-5, 1e10};
  }
  return Unwrap(DevicePool::Create(
      std::move(inventory),
      {.queue_capacity = 2, .check = std::move(check), .find_speeds = [=](Device& device) {
         return speeds.at(device.info().id);
       }}));
}

class FakeTask final : public Task {
 public:
  FakeTask(int slices, std::function<absl::Status()> on_slice)
      : slices_(slices), on_slice_(std::move(on_slice)) {}

  absl::Status RunSlice() override {
    ++slices_done;
    return on_slice_();
  }

  bool done() const override { return slices_done == slices_; }
  double progress() const override { return static_cast<double>(slices_done) / slices_; }
  absl::Status Save(ArchiveWriter&) const override { return absl::UnimplementedError(""); }
  absl::Status Restore(ArchiveReader&) override { return absl::UnimplementedError(""); }

  int slices_done = 0;

 private:
  absl::Status PrepareMore() override { return absl::OkStatus(); }

  const int slices_;
  const std::function<absl::Status()> on_slice_;
};

struct FakeWork final : Work {
  Info info() const override { return {100, "things", max_parts}; }
  ResourceEstimate EstimateOn(const Device& device) const override {
    return special_estimates.contains(device.info().id) ? special_estimates.at(device.info().id)
                                                        : estimate;
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part) override {
    return std::make_unique<FakeTask>(slices, [this, &device] { return on_slice(device); });
  }

  absl::Status Collect(Task&, Part part) override {
    collected.insert(part.index);
    return absl::OkStatus();
  }

  ResourceEstimate estimate;
  std::map<std::string, ResourceEstimate> special_estimates;
  size_t max_parts = 1;
  int slices = 4;
  std::function<absl::Status(const Device&)> on_slice = [](auto&) { return absl::OkStatus(); };
  std::multiset<size_t> collected;
};

}  // namespace quern::service
