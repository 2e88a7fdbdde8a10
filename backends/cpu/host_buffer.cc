#include "backends/cpu/host_buffer.h"

#include <sys/mman.h>

#include <cstdlib>

#include "base/arithmetic.h"
#include "base/errors.h"

namespace quern {
namespace {

constexpr size_t kAlignment = 64;
// From this size on, pages come straight from the kernel, which zeroes them on first use.
constexpr size_t kMappedBytes = size_t{1} << 20;

std::byte* AllocateZeroed(size_t bytes) {
  if (bytes >= kMappedBytes) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    madvise(pages, bytes, MADV_HUGEPAGE);
    return static_cast<std::byte*>(pages);
  }
  void* memory = std::aligned_alloc(kAlignment, RoundUp(bytes + 1, kAlignment));
  return static_cast<std::byte*>(memory == nullptr ? nullptr : std::memset(memory, 0, bytes));
}

}  // namespace

absl::StatusOr<HostBuffer> HostBuffer::Allocate(size_t bytes) {
  ASSIGN_OR_RETURN(MemoryBudget::Account* const account, HostMemory().Allocate(bytes));
  HostBuffer buffer;
  buffer.memory_ = {AllocateZeroed(bytes), Release{bytes, account}};
  if (buffer.memory_ != nullptr) return buffer;
  MemoryBudget::Free(*account, bytes);
  return OutOfMemory("host", bytes, 0);
}

void HostBuffer::Release::operator()(std::byte* memory) const {
  if (size >= kMappedBytes) {
    munmap(memory, size);
  } else {
    std::free(memory);
  }
  MemoryBudget::Free(*account, size);
}

}  // namespace quern
