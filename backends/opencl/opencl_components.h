// Implements a Gpu's allocator, compiler and streams with OpenCL.

#pragma once

#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <string_view>

#include "absl/status/statusor.h"
#include "backends/gpu.h"

namespace quern::opencl {

// `action` completes the sentence "OpenCL could not ...".
absl::Status Check(cl_int result, std::string_view action);

// An allocator, a compiler and an in-order queue on a context of the device's own.
absl::StatusOr<Gpu::Components> MakeComponents(const cl::Device& device, const DeviceInfo& info);

}  // namespace quern::opencl
