#include "backends/gpu.h"

#include "base/errors.h"

namespace quern {

Gpu::Gpu(DeviceInfo info, Parts parts, ProgramCache::Options cache_options)
    : Device(std::move(info)),
      buffers_(std::move(parts.allocator), /*max_idle_bytes=*/this->info().memory_bytes / 8),
      programs_(std::move(parts.compiler), std::move(cache_options)),
      stream_(std::move(parts.stream)) {}

absl::StatusOr<Buffer> Gpu::Allocate(size_t bytes) {
  // OpenCL allocates lazily, and would only fail at some later launch.
  const size_t unused = info().memory_bytes - std::min(info().memory_bytes, bytes_in_use());
  const size_t limit = std::min(info().max_buffer_bytes, unused);
  if (bytes > limit) return OutOfMemory(info().id, bytes, limit);
  return buffers_.Allocate(bytes);
}

}  // namespace quern
