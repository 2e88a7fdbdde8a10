// Implements a Gpu's allocator, compiler and streams with CUDA.

#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/nvrtc_compiler.h"
#include "backends/gpu.h"

namespace quern::cuda {

// An allocator, a compiler and streams on the device's primary context.
absl::StatusOr<Gpu::Components> MakeComponents(std::shared_ptr<const Driver> driver,
                                               CUdevice device, const DeviceInfo& info,
                                               NvrtcCompiler nvrtc);

}  // namespace quern::cuda
