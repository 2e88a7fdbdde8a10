// Compiles kernels at run time with NVIDIA's NVRTC.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace quern::cuda {

// NVIDIA's run-time compiler, aimed at one architecture. Needs no driver. Thread-safe.
class NvrtcCompiler {
 public:
  struct Api;

  // Loads the newest NVRTC whose output a driver for CUDA `driver_major` runs. `architecture` is a
  // compute capability times ten, such as 90.
  static absl::StatusOr<NvrtcCompiler> Create(int driver_major, int architecture);

  // Such as "NVRTC 13.0".
  const std::string& version() const { return version_; }
  // The version, the options and the dialect.
  std::string Identity() const;

  // Machine code, or PTX when the architecture is newer than this NVRTC.
  absl::StatusOr<std::string> Compile(const std::string& source) const;

 private:
  NvrtcCompiler() = default;

  std::shared_ptr<const Api> api_;
  std::string version_;
  std::vector<std::string> options_;
  bool emits_machine_code_ = true;
};

}  // namespace quern::cuda
