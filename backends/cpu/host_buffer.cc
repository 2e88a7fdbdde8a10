#include "backends/cpu/host_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>

#include "base/arithmetic.h"
#include "base/errors.h"

namespace quern {
namespace {

constexpr size_t kAlignment = 64;
// From this size on, pages come straight from the kernel, which zeroes them on first use.
constexpr size_t kMappedBytes = size_t{1} << 20;

std::atomic<size_t> bytes_in_use = 0;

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

size_t HostMemoryBytes() {
  static const size_t bytes = [] {
    const size_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    size_t limit = 0;
    return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(physical, limit)
                                                               : physical;
  }();
  return bytes;
}

absl::StatusOr<HostBuffer> HostBuffer::Allocate(size_t bytes) {
  const size_t limit = HostMemoryBytes() / 4 * 3;
  size_t used = bytes_in_use;
  do {
    if (bytes > limit - used) return OutOfMemory("host", bytes, limit - used);
  } while (!bytes_in_use.compare_exchange_weak(used, used + bytes));

  HostBuffer buffer;
  buffer.memory_ = {AllocateZeroed(bytes), Release{bytes}};
  if (buffer.memory_ == nullptr) {
    bytes_in_use -= bytes;
    return OutOfMemory("host", bytes, limit - used);
  }
  return buffer;
}

void HostBuffer::Release::operator()(std::byte* memory) const {
  if (size >= kMappedBytes) {
    munmap(memory, size);
  } else {
    std::free(memory);
  }
  bytes_in_use -= size;
}

}  // namespace quern
