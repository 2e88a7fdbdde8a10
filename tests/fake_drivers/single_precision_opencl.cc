// An OpenCL driver with one device that has no double precision. It answers just enough for the
// loader to list it.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <cstring>
#include <string_view>

namespace {

cl_int Answer(const void* answer, size_t answer_size, void* value, size_t* size) {
  if (value != nullptr) std::memcpy(value, answer, answer_size);
  if (size != nullptr) *size = answer_size;
  return CL_SUCCESS;
}

cl_int GetPlatformInfo(cl_platform_id, cl_platform_info name, size_t, void* value, size_t* size) {
  const char* text = name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                     : name == CL_PLATFORM_VERSION  ? "OpenCL 1.2 Toy"
                                                    : "Toy";
  return Answer(text, std::strlen(text) + 1, value, size);
}

cl_int GetDeviceIds(cl_platform_id, cl_device_type, cl_uint, cl_device_id* devices, cl_uint* count);
cl_int GetDeviceInfo(cl_device_id, cl_device_info name, size_t, void* value, size_t* size);

// The loader expects every object to begin with a pointer to its driver's functions.
template <typename Handle>
Handle TheObject() {
  static const cl_icd_dispatch functions = {
      .clGetPlatformInfo = GetPlatformInfo,
      .clGetDeviceIDs = GetDeviceIds,
      .clGetDeviceInfo = GetDeviceInfo,
      .clRetainDevice = [](cl_device_id) { return CL_SUCCESS; },
      .clReleaseDevice = [](cl_device_id) { return CL_SUCCESS; }};
  static const cl_icd_dispatch* object = &functions;
  return reinterpret_cast<Handle>(&object);
}

template <typename Handle>
cl_int ListOne(Handle* handles, cl_uint* count) {
  if (handles != nullptr) *handles = TheObject<Handle>();
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int GetPlatformIds(cl_uint, cl_platform_id* platforms, cl_uint* count) {
  return ListOne(platforms, count);
}

cl_int GetDeviceIds(cl_platform_id, cl_device_type, cl_uint, cl_device_id* devices,
                    cl_uint* count) {
  return ListOne(devices, count);
}

cl_int GetDeviceInfo(cl_device_id, cl_device_info name, size_t, void* value, size_t* size) {
  if (name == CL_DEVICE_NAME) return Answer("Toy GPU", sizeof "Toy GPU", value, size);
  if (name == CL_DEVICE_PLATFORM) {
    const void* platform = TheObject<cl_platform_id>();
    return Answer(static_cast<const void*>(&platform), sizeof platform, value, size);
  }
  const cl_device_fp_config none = 0;
  return name == CL_DEVICE_DOUBLE_FP_CONFIG ? Answer(&none, sizeof none, value, size)
                                            : CL_INVALID_VALUE;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* name) {
  if (std::string_view(name) == "clIcdGetPlatformIDsKHR") {
    return reinterpret_cast<void*>(GetPlatformIds);
  }
  return std::string_view(name) == "clGetPlatformInfo" ? reinterpret_cast<void*>(GetPlatformInfo)
                                                       : nullptr;
}
