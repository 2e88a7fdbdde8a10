// Device memory, and the pool from which it comes.

#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "base/memory_budget.h"

namespace quern {

// A back end's own name for a block of device memory.
using MemoryHandle = uintptr_t;

// Host memory that a device can reach at the full speed of its bus.
using PinnedMemory = std::shared_ptr<std::byte>;

class Allocator {
 public:
  virtual ~Allocator() = default;
  virtual absl::StatusOr<MemoryHandle> Allocate(size_t bytes) = 0;
  // Work already queued may still be using the memory.
  virtual void Free(MemoryHandle memory) = 0;
  virtual absl::StatusOr<PinnedMemory> AllocatePinned(size_t bytes) = 0;
};

class BufferPool;

// Uninitialised device memory. It may be destroyed while queued work still uses it, and must not
// outlive its device.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  MemoryHandle handle() const { return handle_; }
  size_t size() const { return size_; }

 private:
  friend class BufferPool;
  Buffer(BufferPool* pool, MemoryBudget::Account* account, MemoryHandle handle, size_t size)
      : pool_(pool), account_(account), handle_(handle), size_(size) {}

  BufferPool* pool_ = nullptr;
  MemoryBudget::Account* account_ = nullptr;
  MemoryHandle handle_ = 0;
  size_t size_ = 0;
};

// Keeps released buffers for the next call of the same shape, because allocating costs more than a
// typical kernel. Reuse is safe since a device's stream runs in order. Sizes are not rounded up, so
// that sanitizers see every overrun. Thread-safe.
class BufferPool {
 public:
  BufferPool(std::unique_ptr<Allocator> allocator, size_t max_idle_bytes)
      : allocator_(std::move(allocator)), max_idle_bytes_(max_idle_bytes) {}
  ~BufferPool();

  absl::StatusOr<Buffer> Allocate(MemoryBudget& budget, size_t bytes);

  Allocator& allocator() const { return *allocator_; }

  // Gives the released buffers back to the driver.
  void FreeIdle();

 private:
  friend class Buffer;

  struct Block {
    MemoryHandle handle;
    size_t size;
  };

  void Release(Block block);
  void TrimTo(size_t idle_bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::unique_ptr<Allocator> allocator_;
  const size_t max_idle_bytes_;

  std::mutex mutex_;
  std::deque<Block> idle_ ABSL_GUARDED_BY(mutex_);  // Most recently released first.
  size_t idle_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace quern
