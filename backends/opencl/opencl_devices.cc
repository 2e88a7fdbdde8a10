#include "backends/opencl/opencl_devices.h"

#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "backends/opencl/opencl_components.h"

namespace quern::opencl {
namespace {

constexpr const char* kVendorsVariable = "OCL_ICD_VENDORS";

// 0 for another maker's device. NVIDIA's OpenCL compiler takes inline PTX, so kernels get the same
// instructions as under CUDA.
int NvidiaComputeMajor(const cl::Device& device) {
  return absl::StrContains(device.getInfo<CL_DEVICE_EXTENSIONS>(), "cl_nv_device_attribute_query")
             ? device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>()
             : 0;
}

std::string UuidOf(const cl::Device& device) {
  std::string uuid(CL_UUID_SIZE_KHR, '\0');
  const cl_int result =
      clGetDeviceInfo(device(), CL_DEVICE_UUID_KHR, uuid.size(), uuid.data(), nullptr);
  return result == CL_SUCCESS ? uuid : "";
}

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(const cl::Platform& platform,
                                                   const cl::Device& device, const std::string& id,
                                                   const ProgramCache::Options& cache_options) {
  const std::string name = device.getInfo<CL_DEVICE_NAME>();
  if (device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() == 0) {
    return absl::UnavailableError(absl::StrCat(name, " has no double precision (FP64)"));
  }
  if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_FALSE) {
    return absl::UnavailableError(absl::StrCat(name, " has no compiler"));
  }
  DeviceInfo info{
      .id = id,
      .name = name,
      .runtime = absl::StrCat(platform.getInfo<CL_PLATFORM_NAME>(), " ",
                              device.getInfo<CL_DRIVER_VERSION>()),
      .is_accelerator = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) == 0,
      .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
      .memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
      .max_buffer_bytes = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
      .max_block_threads = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
      .block_shared_bytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
      .has_warp_instructions = NvidiaComputeMajor(device) >= 7,
      .tensor_rows = TensorRowsOfNvidia(NvidiaComputeMajor(device)),
  };
  if (info.is_accelerator) info.uuid = UuidOf(device);
  ASSIGN_OR_RETURN(Gpu::Components components, MakeComponents(device, info));
  return std::make_unique<Gpu>(std::move(info), std::move(components), cache_options);
}

}  // namespace

absl::Status AddDevices(const ProgramCache::Options& cache_options, DeviceInventory& inventory) {
  // The loader that Quern ships would otherwise look in the folder where it was built.
  setenv(kVendorsVariable, "/etc/OpenCL/vendors", /*overwrite=*/0);
  // PoCL's default method miscompiles barriers in nested loops, which emulated warps are full of.
  setenv("POCL_WORK_GROUP_METHOD", "cbs", /*overwrite=*/1);

  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  int count = 0;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    const cl_int listed = platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    if (listed != CL_SUCCESS && listed != CL_DEVICE_NOT_FOUND) {
      const std::string name = platform.getInfo<CL_PLATFORM_NAME>();
      inventory.Add("opencl", Check(listed, absl::StrCat("list the devices of ", name)));
    }
    for (const cl::Device& device : devices) {
      const std::string id = absl::StrCat("opencl:", count++);
      inventory.Add(id, OpenDevice(platform, device, id, cache_options));
    }
  }
  if (count > 0) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat("no working OpenCL driver is listed in ",
                                             std::getenv(kVendorsVariable), "; set ",
                                             kVendorsVariable, " to look in another folder"));
}

}  // namespace quern::opencl
