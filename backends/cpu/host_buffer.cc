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

size_t chosen_limit = 0;
std::atomic<size_t> allocated_bytes = 0;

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

size_t HostBuffer::limit() { return chosen_limit > 0 ? chosen_limit : HostMemoryBytes() / 4 * 3; }
void HostBuffer::SetLimit(size_t bytes) { chosen_limit = bytes; }
size_t HostBuffer::bytes_in_use() { return allocated_bytes; }

absl::StatusOr<HostBuffer> HostBuffer::Allocate(size_t bytes) {
  const size_t limit = HostBuffer::limit();
  size_t used = allocated_bytes;
  do {
    if (bytes > limit - used) return NoRoom("host", bytes, used, limit);
  } while (!allocated_bytes.compare_exchange_weak(used, used + bytes));

  HostBuffer buffer;
  buffer.memory_ = {AllocateZeroed(bytes), Release{bytes}};
  if (buffer.memory_ == nullptr) {
    allocated_bytes -= bytes;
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
  allocated_bytes -= size;
}

}  // namespace quern
