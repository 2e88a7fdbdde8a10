#include "kernels/life/board/intern_pool.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/bulk_memory.h"
#include "base/errors.h"
#include "base/work_context.h"

namespace quern::life {

size_t InternPool::CapacityFor(size_t count) const {
  constexpr size_t kLeast = 64;
  return std::max({kLeast, capacity_, std::bit_ceil(size_ + count)});
}

size_t InternPool::BytesAfterReserving(size_t count) const {
  return CapacityFor(count) * (record_bytes_ + 2 * sizeof(Slot));
}

absl::Status InternPool::Reserve(size_t count) {
  constexpr size_t kMaxCapacity = size_t{1} << 31;
  const size_t capacity = CapacityFor(count);
  if (capacity == capacity_) return absl::OkStatus();
  if (capacity > kMaxCapacity)
    return OutOfMemory("a quadtree", BytesAfterReserving(count), bytes());
  ASSIGN_OR_RETURN(HostBuffer records, HostBuffer::Allocate(capacity * record_bytes_));
  ASSIGN_OR_RETURN(HostBuffer slots, HostBuffer::Allocate(2 * capacity * sizeof(Slot)));
  CopyYielding(records_.As<std::byte>(), records.As<std::byte>().data());
  records_ = std::move(records);
  std::swap(slots_, slots);
  capacity_ = capacity;
  mask_ = 2 * capacity - 1;
  for (const Slot slot : slots.As<Slot>()) {
    YieldAfter();
    if (slot.record != 0) Insert(slot);
  }
  return absl::OkStatus();
}

void InternPool::Insert(Slot slot) {
  const std::span<Slot> slots = slots_.As<Slot>();
  size_t i = slot.hash & mask_;
  while (slots[i].record != 0) i = (i + 1) & mask_;
  slots[i] = slot;
}

void InternPool::Renumber(std::span<const uint32_t> numbers,
                          absl::FunctionRef<uint32_t(uint32_t)> hash_of) {
  std::ranges::fill(slots_.As<Slot>(), Slot());
  auto* const records = this->records<std::byte>();
  const uint32_t end = std::exchange(size_, 1);
  for (uint32_t old = 1; old < end; ++old) {
    if (numbers[old] == 0) continue;
    YieldAfter();
    std::memmove(records + size_ * record_bytes_, records + old * record_bytes_, record_bytes_);
    Insert({hash_of(size_), size_});
    ++size_;
  }
}

}  // namespace quern::life
