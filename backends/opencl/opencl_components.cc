#include "backends/opencl/opencl_components.h"

#include <bit>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/dialect/opencl_prelude.h"
#include "base/errors.h"

namespace quern::opencl {
namespace {

cl::Buffer Borrow(const Buffer& buffer) {
  return cl::Buffer(std::bit_cast<cl_mem>(buffer.handle()), /*retainObject=*/true);
}

class OpenClAllocator final : public Allocator {
 public:
  OpenClAllocator(cl::Context context, cl::CommandQueue queue)
      : context_(std::move(context)), queue_(std::move(queue)) {}

  absl::StatusOr<MemoryHandle> Allocate(size_t bytes) override {
    cl_int result = CL_SUCCESS;
    cl_mem memory = clCreateBuffer(context_(), CL_MEM_READ_WRITE, bytes, nullptr, &result);
    RETURN_IF_ERROR(Check(result, absl::StrCat("allocate ", FormatBytes(bytes))));
    return std::bit_cast<MemoryHandle>(memory);
  }

  void Free(MemoryHandle memory) override { clReleaseMemObject(std::bit_cast<cl_mem>(memory)); }

  // OpenCL pins the memory of a buffer that it keeps on the host.
  absl::StatusOr<PinnedMemory> AllocatePinned(size_t bytes) override {
    cl_int result = CL_SUCCESS;
    const cl::Buffer buffer(context_, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &result);
    RETURN_IF_ERROR(Check(result, "pin host memory"));
    void* memory = queue_.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                           nullptr, nullptr, &result);
    RETURN_IF_ERROR(Check(result, "map pinned memory"));
    return PinnedMemory(static_cast<std::byte*>(memory), [queue = queue_, buffer](void* pinned) {
      queue.enqueueUnmapMemObject(buffer, pinned);
      queue.finish();
    });
  }

 private:
  cl::Context context_;
  cl::CommandQueue queue_;
};

class OpenClProgram final : public Program {
 public:
  explicit OpenClProgram(cl::Program program) : program_(std::move(program)) {}

  absl::Status Launch(cl::CommandQueue& queue, std::string_view name, const LaunchShape& shape,
                      absl::Span<const KernelArgument> arguments) {
    // A kernel object holds its arguments, so setting them and launching must not interleave.
    const std::scoped_lock lock(mutex_);
    cl::Kernel& kernel = kernels_[name];
    if (kernel() == nullptr) {
      cl_int result = CL_SUCCESS;
      kernel = cl::Kernel(program_, std::string(name).c_str(), &result);
      RETURN_IF_ERROR(Check(result, "find a kernel"));
    }
    cl_uint index = 0;
    for (const KernelArgument& argument : arguments) {
      RETURN_IF_ERROR(
          Check(kernel.setArg(index++, argument.size(), argument.data()), "set an argument"));
    }
    if (shape.shared_bytes > 0) {
      RETURN_IF_ERROR(
          Check(kernel.setArg(index, cl::Local(shape.shared_bytes)), "reserve local memory"));
    }
    return Check(queue.enqueueNDRangeKernel(kernel, cl::NullRange,
                                            {shape.blocks * shape.threads, shape.block_rows},
                                            {shape.threads, 1}),
                 "launch a kernel");
  }

 private:
  cl::Program program_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, cl::Kernel> kernels_ ABSL_GUARDED_BY(mutex_);
};

class OpenClCompiler final : public Compiler {
 public:
  OpenClCompiler(cl::Context context, cl::Device device, const DeviceInfo& info)
      : context_(std::move(context)),
        device_(std::move(device)),
        options_(absl::StrFormat("-cl-std=CL1.2 -w -DHAS_PTX=%d", info.has_warp_instructions)),
        identity_(
            absl::StrCat(info.name, "\n", info.runtime, "\n", options_, "\n", kOpenClPrelude)) {}

  std::string Identity() const override { return identity_; }

  absl::StatusOr<std::string> Compile(const std::string& source) override {
    cl_int result = CL_SUCCESS;
    const cl::Program program(context_, absl::StrCat(kOpenClPrelude, source), false, &result);
    RETURN_IF_ERROR(Check(result, "create a program"));
    RETURN_IF_ERROR(Build(program));
    const cl::Program::Binaries binaries = program.getInfo<CL_PROGRAM_BINARIES>(&result);
    RETURN_IF_ERROR(Check(result, "save a program"));
    return std::string(binaries.front().begin(), binaries.front().end());
  }

  absl::StatusOr<std::shared_ptr<Program>> Load(const std::string& binary) override {
    cl_int result = CL_SUCCESS;
    const cl::Program::Binaries binaries(1, {binary.begin(), binary.end()});
    cl::Program program(context_, {device_}, binaries, nullptr, &result);
    RETURN_IF_ERROR(Check(result, "load a program"));
    RETURN_IF_ERROR(Build(program));
    return std::make_shared<OpenClProgram>(std::move(program));
  }

 private:
  absl::Status Build(const cl::Program& program) const {
    const absl::Status status =
        Check(program.build({device_}, options_.c_str()), "build a program");
    return status.ok() ? status
                       : WithContext(status, program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
  }

  cl::Context context_;
  cl::Device device_;
  std::string options_;
  std::string identity_;
};

class OpenClStream final : public Stream {
 public:
  explicit OpenClStream(cl::CommandQueue queue) : queue_(std::move(queue)) {}
  ~OpenClStream() override { queue_.finish(); }

  absl::Status Zero(const Buffer& buffer) override {
    return Check(queue_.enqueueFillBuffer(Borrow(buffer), cl_uchar{0}, 0, buffer.size()),
                 "clear memory");
  }

  absl::Status Launch(Program& program, std::string_view kernel, const LaunchShape& shape,
                      absl::Span<const KernelArgument> arguments) override {
    return static_cast<OpenClProgram&>(program).Launch(queue_, kernel, shape, arguments);
  }

  absl::Status Synchronize() override { return Check(queue_.finish(), "finish its work"); }

 private:
  absl::Status WriteBytes(std::span<const std::byte> bytes, const Buffer& to,
                          size_t offset) override {
    return Check(queue_.enqueueWriteBuffer(Borrow(to), CL_TRUE, offset, bytes.size(), bytes.data()),
                 "copy to the device");
  }

  absl::Status ReadBytes(const Buffer& from, size_t offset, std::span<std::byte> bytes) override {
    return Check(
        queue_.enqueueReadBuffer(Borrow(from), CL_TRUE, offset, bytes.size(), bytes.data()),
        "copy from the device");
  }

  cl::CommandQueue queue_;
};

}  // namespace

absl::Status Check(cl_int result, std::string_view action) {
  if (result == CL_SUCCESS) return absl::OkStatus();
  const std::string message = absl::StrFormat("OpenCL could not %s: error %d", action, result);
  return result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY
             ? WithReason(absl::ResourceExhaustedError(message), Reason::kOutOfMemory)
             : WithReason(absl::InternalError(message), Reason::kDeviceFailure);
}

absl::StatusOr<Gpu::Components> MakeComponents(const cl::Device& device, const DeviceInfo& info) {
  cl_int result = CL_SUCCESS;
  const cl::Context context(device, nullptr, nullptr, nullptr, &result);
  RETURN_IF_ERROR(Check(result, "open the device"));
  cl::CommandQueue queue(context, device, 0, &result);
  RETURN_IF_ERROR(Check(result, "create a queue"));
  const cl::CommandQueue copy_queue(context, device, 0, &result);
  RETURN_IF_ERROR(Check(result, "create a queue"));
  return Gpu::Components{
      .allocator = std::make_unique<OpenClAllocator>(context, copy_queue),
      .compiler = std::make_unique<OpenClCompiler>(context, device, info),
      .stream = std::make_unique<OpenClStream>(std::move(queue)),
      .copy_stream = std::make_unique<OpenClStream>(copy_queue),
  };
}

}  // namespace quern::opencl
