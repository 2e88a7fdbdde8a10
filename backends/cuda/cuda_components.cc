#include "backends/cuda/cuda_components.h"

#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace quern::cuda {
namespace {

class Context {
 public:
  Context(std::shared_ptr<const Driver> driver, CUdevice device, CUcontext context)
      : driver_(std::move(driver)), device_(device), context_(context) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { driver_->cuDevicePrimaryCtxRelease(device_); }

  absl::Status Bind(std::string_view action) const {
    return driver_->Check(driver_->cuCtxSetCurrent(context_), action);
  }

  // Calls a driver function with this context current. Calls come from any thread, and a thread
  // serves any device, so the context is bound every time.
  template <typename Function, typename... Arguments>
  absl::Status Call(std::string_view action, Function Driver::* function,
                    Arguments... arguments) const {
    RETURN_IF_ERROR(Bind(action));
    return driver_->Check((*driver_.*function)(arguments...), action);
  }

 private:
  std::shared_ptr<const Driver> driver_;
  CUdevice device_;
  CUcontext context_;
};

using SharedContext = std::shared_ptr<const Context>;

class CudaAllocator final : public Allocator {
 public:
  explicit CudaAllocator(SharedContext context) : context_(std::move(context)) {}

  absl::StatusOr<MemoryHandle> Allocate(size_t bytes) override {
    CUdeviceptr memory = 0;
    RETURN_IF_ERROR(context_->Call(absl::StrCat("allocate ", FormatBytes(bytes)),
                                   &Driver::cuMemAlloc, &memory, bytes));
    return memory;
  }

  void Free(MemoryHandle memory) override {
    context_->Call("free memory", &Driver::cuMemFree, memory).IgnoreError();
  }

  absl::StatusOr<PinnedMemory> AllocatePinned(size_t bytes) override {
    void* memory = nullptr;
    RETURN_IF_ERROR(context_->Call("pin host memory", &Driver::cuMemHostAlloc, &memory, bytes, 0));
    return PinnedMemory(static_cast<std::byte*>(memory), [context = context_](void* pinned) {
      context->Call("free pinned memory", &Driver::cuMemFreeHost, pinned).IgnoreError();
    });
  }

 private:
  SharedContext context_;
};

class CudaProgram final : public Program {
 public:
  CudaProgram(SharedContext context, CUmodule module)
      : context_(std::move(context)), module_(module) {}
  ~CudaProgram() override {
    context_->Call("unload a program", &Driver::cuModuleUnload, module_).IgnoreError();
  }

  // The kernel, allowed to take at least `shared_bytes`.
  absl::StatusOr<CUfunction> Find(std::string_view name, size_t shared_bytes) {
    const std::scoped_lock lock(mutex_);
    Kernel& kernel = kernels_[name];
    if (kernel.function == nullptr) {
      RETURN_IF_ERROR(context_->Call("find a kernel", &Driver::cuModuleGetFunction,
                                     &kernel.function, module_, std::string(name).c_str()));
    }
    if (shared_bytes > kernel.shared_bytes) {
      RETURN_IF_ERROR(context_->Call(
          "reserve shared memory", &Driver::cuFuncSetAttribute, kernel.function,
          CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(shared_bytes)));
      kernel.shared_bytes = shared_bytes;
    }
    return kernel.function;
  }

 private:
  struct Kernel {
    CUfunction function = nullptr;
    size_t shared_bytes = 0;
  };

  SharedContext context_;
  CUmodule module_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, Kernel> kernels_ ABSL_GUARDED_BY(mutex_);
};

class CudaCompiler final : public Compiler {
 public:
  CudaCompiler(SharedContext context, std::string device_name, NvrtcCompiler nvrtc)
      : context_(std::move(context)),
        device_name_(std::move(device_name)),
        nvrtc_(std::move(nvrtc)) {}

  std::string Identity() const override { return device_name_ + "\n" + nvrtc_.Identity(); }

  absl::StatusOr<std::string> Compile(const std::string& source) override {
    return nvrtc_.Compile(source);
  }

  absl::StatusOr<std::shared_ptr<Program>> Load(const std::string& binary) override {
    CUmodule module = nullptr;
    RETURN_IF_ERROR(
        context_->Call("load a program", &Driver::cuModuleLoadData, &module, binary.data()));
    return std::make_shared<CudaProgram>(context_, module);
  }

 private:
  SharedContext context_;
  std::string device_name_;
  NvrtcCompiler nvrtc_;
};

class CudaStream final : public Stream {
 public:
  CudaStream(SharedContext context, CUstream stream)
      : context_(std::move(context)), stream_(stream) {}
  ~CudaStream() override {
    Synchronize().IgnoreError();
    context_->Call("destroy a stream", &Driver::cuStreamDestroy, stream_).IgnoreError();
  }

  absl::Status Zero(const Buffer& buffer) override {
    return context_->Call("clear memory", &Driver::cuMemsetD8Async, buffer.handle(), 0,
                          buffer.size(), stream_);
  }

  absl::Status Launch(Program& program, std::string_view kernel, const LaunchShape& shape,
                      absl::Span<const KernelArgument> arguments) override {
    ASSIGN_OR_RETURN(CUfunction function,
                     static_cast<CudaProgram&>(program).Find(kernel, shape.shared_bytes));
    absl::InlinedVector<void*, 16> pointers;
    for (const KernelArgument& argument : arguments) {
      pointers.push_back(const_cast<void*>(argument.data()));
    }
    return context_->Call("launch a kernel", &Driver::cuLaunchKernel, function, shape.blocks,
                          shape.block_rows, 1, shape.threads, 1, 1, shape.shared_bytes, stream_,
                          pointers.data(), nullptr);
  }

  absl::Status Synchronize() override {
    return context_->Call("finish its work", &Driver::cuStreamSynchronize, stream_);
  }

  absl::StatusOr<void*> BindForCudaLibrary() override {
    RETURN_IF_ERROR(context_->Bind("call a library"));
    return stream_;
  }

 private:
  // The driver stages pageable memory before it returns, which frees the caller's copy.
  absl::Status WriteBytes(std::span<const std::byte> bytes, const Buffer& to,
                          size_t offset) override {
    return context_->Call("copy to the device", &Driver::cuMemcpyHtoDAsync, to.handle() + offset,
                          bytes.data(), bytes.size(), stream_);
  }

  absl::Status ReadBytes(const Buffer& from, size_t offset, std::span<std::byte> bytes) override {
    RETURN_IF_ERROR(context_->Call("copy from the device", &Driver::cuMemcpyDtoHAsync, bytes.data(),
                                   from.handle() + offset, bytes.size(), stream_));
    return Synchronize();
  }

  SharedContext context_;
  CUstream stream_;
};

}  // namespace

absl::StatusOr<Gpu::Components> MakeComponents(std::shared_ptr<const Driver> driver,
                                               CUdevice device, const DeviceInfo& info,
                                               NvrtcCompiler nvrtc) {
  CUcontext primary = nullptr;
  RETURN_IF_ERROR(
      driver->Check(driver->cuDevicePrimaryCtxRetain(&primary, device), "open the device"));
  const auto context = std::make_shared<const Context>(std::move(driver), device, primary);
  Gpu::Components parts{std::make_unique<CudaAllocator>(context),
                        std::make_unique<CudaCompiler>(context, info.name, std::move(nvrtc))};
  for (std::unique_ptr<Stream>* part : {&parts.stream, &parts.copy_stream}) {
    CUstream stream = nullptr;
    RETURN_IF_ERROR(
        context->Call("create a stream", &Driver::cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING));
    *part = std::make_unique<CudaStream>(context, stream);
  }
  return parts;
}

}  // namespace quern::cuda
