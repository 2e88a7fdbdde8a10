// What every device has in common, and the list of devices that a machine has.

#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace quern {

class Cpu;
class Gpu;

// What a device is and what it can do. Workloads decide by the capabilities, never by the names.
struct DeviceInfo {
  std::string id;  // "cpu", "cuda:0", "opencl:1"
  std::string name;
  std::string runtime;  // The driver and compiler, or the instruction set.
  std::string uuid;     // 16 bytes that name an accelerator in every back end; empty if unknown.

  bool is_accelerator = false;  // False for the host's processors, also through OpenCL.
  size_t compute_units = 0;     // Multiprocessors, or threads.
  size_t memory_bytes = 0;
  size_t max_buffer_bytes = 0;
  size_t max_block_threads = 0;
  size_t block_shared_bytes = 0;
  // Without them the dialect emulates warps, and a block that uses them must be a single warp.
  bool has_warp_instructions = false;
  // How many rows of doubles a tensor-core instruction takes; 0 if there is none.
  size_t tensor_rows = 0;
  // Whether it takes the code that nvcc compiled into this program, through
  // Stream::BindForCudaLibrary.
  bool runs_nvcc_code = false;
};

// Either a Gpu, which runs kernels compiled from source, or the Cpu, which runs SIMD code.
class Device {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  const DeviceInfo& info() const { return info_; }

  // Exactly one of these is not null.
  virtual Gpu* AsGpu() { return nullptr; }
  virtual Cpu* AsCpu() { return nullptr; }

 protected:
  explicit Device(DeviceInfo info) : info_(std::move(info)) {}

 private:
  DeviceInfo info_;
};

constexpr size_t TensorRowsOfNvidia(int compute_major) {
  return compute_major >= 9 ? 16 : compute_major == 8 ? 8 : 0;
}

struct UnavailableDevice {
  std::string id;  // A device, or a whole back end such as "cuda".
  std::string reason;
};

struct DeviceInventory {
  std::vector<std::unique_ptr<Device>> devices;
  std::vector<UnavailableDevice> unavailable;

  void Add(const std::string& id, absl::StatusOr<std::unique_ptr<Device>> device) {
    if (device.ok()) {
      devices.push_back(*std::move(device));
    } else {
      unavailable.push_back({id, std::string(device.status().message())});
    }
  }
};

}  // namespace quern
