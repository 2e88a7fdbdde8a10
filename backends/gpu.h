#pragma once

#include <algorithm>
#include <memory>
#include <ranges>
#include <span>

#include "absl/status/statusor.h"
#include "backends/buffer.h"
#include "backends/device.h"
#include "backends/program_cache.h"
#include "backends/staging.h"
#include "backends/stream.h"
#include "base/status_macros.h"

namespace quern {

// A CUDA or OpenCL device. A back end supplies the parts; everything else is common.
// Thread-safe.
class Gpu final : public Device {
 public:
  struct Parts {
    std::unique_ptr<Allocator> allocator;
    std::unique_ptr<Compiler> compiler;
    std::unique_ptr<Stream> stream;
    std::unique_ptr<Stream> copy_stream;
  };

  Gpu(DeviceInfo info, Parts parts, ProgramCache::Options cache_options);

  Gpu* AsGpu() override { return this; }

  // RESOURCE_EXHAUSTED if the device has no room.
  absl::StatusOr<Buffer> Allocate(size_t bytes);
  // For staging(): it also waits for the queued work that may still use that memory.
  absl::StatusOr<Buffer> AllocateIdle(size_t bytes);

  template <std::ranges::contiguous_range Range>
  absl::StatusOr<Buffer> Upload(const Range& values) {
    ASSIGN_OR_RETURN(Buffer buffer, Allocate(std::span(values).size_bytes()));
    RETURN_IF_ERROR(stream().Write(values, buffer));
    return buffer;
  }

  Stream& stream() { return *stream_; }
  Staging& staging() { return staging_; }
  ProgramCache& programs() { return programs_; }
  size_t bytes_in_use() const { return buffers_.bytes_in_use(); }
  void FreeIdleMemory() { buffers_.FreeIdle(); }

  // What buffers may take together: all the device's memory, unless limited before use.
  size_t memory_limit() const { return memory_limit_; }
  void LimitMemory(size_t bytes) { memory_limit_ = std::min(bytes, info().memory_bytes); }

 private:
  size_t memory_limit_ = info().memory_bytes;
  BufferPool buffers_;
  ProgramCache programs_;
  std::unique_ptr<Stream> stream_;
  Staging staging_;
};

}  // namespace quern
