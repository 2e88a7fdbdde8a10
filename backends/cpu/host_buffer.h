// Zeroed host memory, aligned for any vector, for data whose size a request decides.

#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <ranges>
#include <span>

#include "absl/status/statusor.h"
#include "base/bulk_memory.h"
#include "base/memory_budget.h"
#include "base/status_macros.h"

namespace quern {

// It is charged to HostMemory(), past whose limits allocation fails with RESOURCE_EXHAUSTED.
class HostBuffer {
 public:
  HostBuffer() = default;

  // The most that any one piece of work may count on.
  static size_t limit() { return HostMemory().identity_limit(); }

  static absl::StatusOr<HostBuffer> Allocate(size_t bytes);

  // Yields if it is large.
  template <std::ranges::contiguous_range Range>
  static absl::StatusOr<HostBuffer> CopyOf(const Range& values) {
    const auto bytes = std::as_bytes(std::span(values));
    ASSIGN_OR_RETURN(HostBuffer buffer, Allocate(bytes.size()));
    CopyYielding(bytes, buffer.memory_.get());
    return buffer;
  }

  size_t size() const { return memory_ ? memory_.get_deleter().size : 0; }

  template <typename T>
  std::span<T> As() {
    return {reinterpret_cast<T*>(memory_.get()), size() / sizeof(T)};
  }

  template <typename T>
  std::span<const T> As() const {
    return {reinterpret_cast<const T*>(memory_.get()), size() / sizeof(T)};
  }

 private:
  struct Release {
    size_t size;
    MemoryBudget::Account* account;
    void operator()(std::byte* memory) const;
  };

  std::unique_ptr<std::byte, Release> memory_;
};

}  // namespace quern
