// Reads a GPU's utilisation, power and memory for the metrics.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"

namespace quern::cuda {

// Of the whole card, whichever processes use it. Each is absent if the card does not tell.
struct GpuReadings {
  std::optional<double> utilization;  // The share of the last moments in which a kernel ran.
  std::optional<double> power_watts;
  std::optional<double> memory_used_bytes;
};

// NVIDIA's management library, which comes with the driver and is loaded at run time. Thread-safe.
class Nvml {
 public:
  static absl::StatusOr<Nvml> Load();

  // `uuid` is that of DeviceInfo.
  GpuReadings Read(std::string_view uuid) const;

 private:
  // The few parts of NVML's stable C interface that are needed. Each function returns 0 on success.
  using DeviceHandle = struct OpaqueDevice*;
  struct Utilization {
    unsigned gpu_percent, memory_percent;
  };
  struct Memory {
    uint64_t total, free, used;
  };

  int (*find_device_)(const char* uuid, DeviceHandle*) = nullptr;
  int (*get_utilization_)(DeviceHandle, Utilization*) = nullptr;
  int (*get_milliwatts_)(DeviceHandle, unsigned*) = nullptr;
  int (*get_memory_)(DeviceHandle, Memory*) = nullptr;
};

}  // namespace quern::cuda
