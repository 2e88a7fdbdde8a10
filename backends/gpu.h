// A CUDA or OpenCL device: its memory, its stream and its compiled programs.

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

// A back end supplies the Components, and everything else is common to both. Thread-safe.
class Gpu final : public Device {
 public:
  struct Components {
    std::unique_ptr<Allocator> allocator;
    std::unique_ptr<Compiler> compiler;
    std::unique_ptr<Stream> stream;
    std::unique_ptr<Stream> copy_stream;
  };

  Gpu(DeviceInfo info, Components components, ProgramCache::Options cache_options);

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
  void FreeIdleMemory() { buffers_.FreeIdle(); }

  // What buffers are charged to: all the device's memory, unless another limit is set.
  MemoryBudget& memory() const { return *memory_; }
  // The most that any one piece of work may count on.
  size_t memory_limit() const { return memory_->identity_limit(); }
  // For hardware that two back ends show. Called while this device has no buffers.
  void ShareMemoryOf(const Gpu& other) { memory_ = other.memory_; }

 private:
  std::shared_ptr<MemoryBudget> memory_ =
      std::make_shared<MemoryBudget>(info().id, info().memory_bytes);
  BufferPool buffers_;
  ProgramCache programs_;
  std::unique_ptr<Stream> stream_;
  Staging staging_;
};

}  // namespace quern
