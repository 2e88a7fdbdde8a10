// Preloaded into the daemon, it stands in front of the OpenCL loader and spoils what the file that
// QUERN_FAULT_FILE names asks for. The file is read at each call, so a test can change it:
//
//   wrong         Every read from the device has a flipped bit.
//   fail KERNEL   Launching that kernel fails, and nothing else does.
//   break KERNEL  Launching that kernel fails, and so does every launch after it.
//   crash KERNEL  Launching that kernel kills the process.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

struct Fault {
  Fault() { std::ifstream(std::getenv("QUERN_FAULT_FILE")) >> kind >> kernel; }

  std::string kind;
  std::string kernel;
};

template <typename Function>
Function* Real(Function& /*fake*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string NameOf(cl_kernel kernel) {
  std::array<char, 100> name{};
  Real(clGetKernelInfo, "clGetKernelInfo")(kernel, CL_KERNEL_FUNCTION_NAME, name.size(),
                                           name.data(), nullptr);
  return name.data();
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, void* to, cl_uint count, const cl_event* events,
                           cl_event* event) {
  const cl_int result = Real(clEnqueueReadBuffer, __func__)(queue, buffer, blocks, offset, size, to,
                                                            count, events, event);
  if (Fault().kind == "wrong") static_cast<char*>(to)[size / 2] ^= 1;
  return result;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint count, const cl_event* events, cl_event* event) {
  static std::atomic<bool> is_broken = false;
  if (const Fault fault; fault.kernel == NameOf(kernel)) {
    if (fault.kind == "crash") std::abort();
    is_broken = is_broken || fault.kind == "break";
    return CL_OUT_OF_RESOURCES;
  }
  if (is_broken) return CL_OUT_OF_RESOURCES;
  return Real(clEnqueueNDRangeKernel, __func__)(queue, kernel, dimensions, offset, global, local,
                                                count, events, event);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
