#include "backends/buffer.h"

#include <algorithm>

#include "base/status_macros.h"

namespace quern {
namespace {

constexpr size_t kMaxIdleBlocks = 128;

}  // namespace

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  std::swap(pool_, other.pool_);
  std::swap(account_, other.account_);
  std::swap(handle_, other.handle_);
  std::swap(size_, other.size_);
  return *this;
}

Buffer::~Buffer() {
  if (pool_ == nullptr) return;
  pool_->Release({handle_, size_});
  MemoryBudget::Free(*account_, size_);
}

BufferPool::~BufferPool() { FreeIdle(); }

void BufferPool::FreeIdle() {
  const std::scoped_lock lock(mutex_);
  TrimTo(0);
}

absl::StatusOr<Buffer> BufferPool::Allocate(MemoryBudget& budget, size_t bytes) {
  bytes = std::max<size_t>(bytes, 1);  // Drivers refuse empty buffers.
  ASSIGN_OR_RETURN(MemoryBudget::Account* const account, budget.Allocate(bytes));
  const std::scoped_lock lock(mutex_);
  absl::StatusOr<MemoryHandle> handle;
  if (const auto block = std::ranges::find(idle_, bytes, &Block::size); block != idle_.end()) {
    handle = block->handle;
    idle_.erase(block);
    idle_bytes_ -= bytes;
  } else if (handle = allocator_->Allocate(bytes); !handle.ok()) {
    TrimTo(0);
    handle = allocator_->Allocate(bytes);
  }
  if (handle.ok()) return Buffer(this, account, *handle, bytes);
  MemoryBudget::Free(*account, bytes);
  return handle.status();
}

void BufferPool::Release(Block block) {
  const std::scoped_lock lock(mutex_);
  idle_bytes_ += block.size;
  idle_.push_front(block);
  TrimTo(max_idle_bytes_);
}

void BufferPool::TrimTo(size_t idle_bytes) {
  while (idle_bytes_ > idle_bytes || idle_.size() > kMaxIdleBlocks) {
    allocator_->Free(idle_.back().handle);
    idle_bytes_ -= idle_.back().size;
    idle_.pop_back();
  }
}

}  // namespace quern
