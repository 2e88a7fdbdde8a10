// The CUDA driver API, loaded at run time so that Quern also starts without it.

#pragma once

#include <cuda.h>

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "backends/cuda/shared_library.h"

#define QUERN_DRIVER_FUNCTIONS(F) \
  F(cuCtxSetCurrent)              \
  F(cuDeviceGet)                  \
  F(cuDeviceGetAttribute)         \
  F(cuDeviceGetCount)             \
  F(cuDeviceGetName)              \
  F(cuDeviceGetUuid)              \
  F(cuDevicePrimaryCtxRelease)    \
  F(cuDevicePrimaryCtxRetain)     \
  F(cuDeviceTotalMem)             \
  F(cuDriverGetVersion)           \
  F(cuFuncSetAttribute)           \
  F(cuGetErrorName)               \
  F(cuGetErrorString)             \
  F(cuInit)                       \
  F(cuLaunchKernel)               \
  F(cuMemAlloc)                   \
  F(cuMemFree)                    \
  F(cuMemFreeHost)                \
  F(cuMemHostAlloc)               \
  F(cuMemcpyDtoHAsync)            \
  F(cuMemcpyHtoDAsync)            \
  F(cuMemsetD8Async)              \
  F(cuModuleGetFunction)          \
  F(cuModuleLoadData)             \
  F(cuModuleUnload)               \
  F(cuStreamCreate)               \
  F(cuStreamDestroy)              \
  F(cuStreamSynchronize)

namespace quern::cuda {

struct Driver {
  // Loads and initialises the driver, or says why that is not possible.
  static absl::StatusOr<std::shared_ptr<const Driver>> Load();

  // `action` completes the sentence "CUDA could not ...".
  absl::Status Check(CUresult result, std::string_view action) const;

  QUERN_DRIVER_FUNCTIONS(QUERN_DECLARE_FUNCTION)
};

}  // namespace quern::cuda
