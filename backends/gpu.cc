#include "backends/gpu.h"

#include "base/errors.h"

namespace quern {

Gpu::Gpu(DeviceInfo info, Components components, ProgramCache::Options cache_options)
    : Device(std::move(info)),
      buffers_(std::move(components.allocator), /*max_idle_bytes=*/this->info().memory_bytes / 8),
      programs_(std::move(components.compiler), std::move(cache_options)),
      stream_(std::move(components.stream)),
      staging_(buffers_.allocator(), std::move(components.copy_stream)) {}

absl::StatusOr<Buffer> Gpu::Allocate(size_t bytes) {
  // OpenCL allocates lazily, and would only fail at some later launch.
  if (bytes > info().max_buffer_bytes) {
    return OutOfMemory(info().id, bytes, info().max_buffer_bytes);
  }
  return buffers_.Allocate(*memory_, bytes);
}

absl::StatusOr<Buffer> Gpu::AllocateIdle(size_t bytes) {
  ASSIGN_OR_RETURN(Buffer buffer, Allocate(bytes));
  RETURN_IF_ERROR(stream_->Synchronize());
  return buffer;
}

}  // namespace quern
