// Replaces operator new and delete, so that every container of a call or job counts against the
// memory budget. The last two bytes of each block say which account was charged.

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "base/work_context.h"

namespace {

using Tag = uint16_t;
static_assert(quern::kMaxHeapAccounts - 1 <= UINT16_MAX);

// Kept out of line, or the compiler would take the block to end at the size that was asked for.
[[gnu::noipa]] void SetTag(void* block, size_t size, Tag tag) {
  std::memcpy(static_cast<char*>(block) + size - sizeof tag, &tag, sizeof tag);
}

// malloc keeps small blocks that are freed, while the budget hands their room out again. So once
// enough of them have gone, their pages go back to the system.
void CountSmallBlock(size_t size, int sign) noexcept {
  constexpr size_t kMappedBytes = 4 << 20;
  constexpr int64_t kBatchBytes = 256 << 10, kMostKeptBytes = 16 << 20;
  static constinit std::atomic<int64_t> kept_bytes = 0;
  static constinit thread_local int64_t batch = 0;
  if (size >= kMappedBytes) return;
  batch += sign * static_cast<int64_t>(size);
  if (std::abs(batch) < kBatchBytes) return;
  const int64_t grown = std::exchange(batch, 0);
  int64_t before = kept_bytes, after = 0;
  do {
    after = std::max<int64_t>(0, before - grown);
  } while (!kept_bytes.compare_exchange_weak(before, after < kMostKeptBytes ? after : 0));
  if (after >= kMostKeptBytes) malloc_trim(0);
}

void* Allocate(size_t bytes, size_t alignment) {
  if (bytes > PTRDIFF_MAX / 2) throw std::bad_alloc();
  void* const block = alignment <= __STDCPP_DEFAULT_NEW_ALIGNMENT__
                          ? std::malloc(bytes + sizeof(Tag))
                          : memalign(alignment, bytes + sizeof(Tag));
  if (block == nullptr) throw std::bad_alloc();
  // A large block takes no memory until it is written to, so it is not too late to refuse it.
  const size_t size = malloc_usable_size(block);
  try {
    const auto tag = static_cast<Tag>(quern::ChargeHeap(size));
    SetTag(block, size, tag);
    if (tag != 0) CountSmallBlock(size, +1);
  } catch (...) {
    std::free(block);
    throw;
  }
  return block;
}

void Free(void* block) noexcept {
  if (block == nullptr) return;
  const size_t size = malloc_usable_size(block);
  Tag tag = 0;
  std::memcpy(&tag, static_cast<char*>(block) + size - sizeof tag, sizeof tag);
  std::free(block);
  if (tag == 0) return;
  CountSmallBlock(size, -1);
  quern::CreditHeap(tag, size);
}

void* AllocateOrNull(size_t bytes, size_t alignment) noexcept {
  try {
    return Allocate(bytes, alignment);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace

// Every form is replaced, since a sanitizer's runtime would otherwise supply the rest.
// NOLINTBEGIN(readability-named-parameter, readability-inconsistent-declaration-parameter-name)
using std::align_val_t;
using std::nothrow_t;

void* operator new(size_t bytes) { return Allocate(bytes, 0); }
void* operator new[](size_t bytes) { return Allocate(bytes, 0); }
void* operator new(size_t bytes, align_val_t to) {
  return Allocate(bytes, static_cast<size_t>(to));
}
void* operator new[](size_t bytes, align_val_t to) {
  return Allocate(bytes, static_cast<size_t>(to));
}
void* operator new(size_t bytes, const nothrow_t&) noexcept { return AllocateOrNull(bytes, 0); }
void* operator new[](size_t bytes, const nothrow_t&) noexcept { return AllocateOrNull(bytes, 0); }
void* operator new(size_t bytes, align_val_t to, const nothrow_t&) noexcept {
  return AllocateOrNull(bytes, static_cast<size_t>(to));
}
void* operator new[](size_t bytes, align_val_t to, const nothrow_t&) noexcept {
  return AllocateOrNull(bytes, static_cast<size_t>(to));
}

void operator delete(void* block) noexcept { Free(block); }
void operator delete[](void* block) noexcept { Free(block); }
void operator delete(void* block, size_t) noexcept { Free(block); }
void operator delete[](void* block, size_t) noexcept { Free(block); }
void operator delete(void* block, align_val_t) noexcept { Free(block); }
void operator delete[](void* block, align_val_t) noexcept { Free(block); }
void operator delete(void* block, size_t, align_val_t) noexcept { Free(block); }
void operator delete[](void* block, size_t, align_val_t) noexcept { Free(block); }
void operator delete(void* block, const nothrow_t&) noexcept { Free(block); }
void operator delete[](void* block, const nothrow_t&) noexcept { Free(block); }
void operator delete(void* block, align_val_t, const nothrow_t&) noexcept { Free(block); }
void operator delete[](void* block, align_val_t, const nothrow_t&) noexcept { Free(block); }
// NOLINTEND(readability-named-parameter, readability-inconsistent-declaration-parameter-name)
