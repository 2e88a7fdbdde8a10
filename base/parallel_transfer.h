// Splits a large transfer among several threads, since one cannot fill a bus or a connection.

#pragma once

#include <algorithm>
#include <cstddef>
#include <future>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/arithmetic.h"

namespace quern {

inline constexpr size_t kMaxTransferThreads = 8;

// How many threads a transfer of this size is worth.
inline size_t TransferThreadsFor(size_t bytes) {
  return std::clamp<size_t>(bytes >> 24, 1, kMaxTransferThreads);
}

// Cuts `bytes` into ranges of whole MiB, moves each on a thread of its own, and returns the
// first failure.
inline absl::Status TransferInParallel(
    size_t bytes, absl::FunctionRef<absl::Status(size_t thread, size_t offset, size_t size)> move) {
  const size_t range_bytes = RoundUp(DivideRoundingUp(bytes, TransferThreadsFor(bytes)), 1 << 20);
  std::vector<std::future<absl::Status>> others;
  for (size_t offset = range_bytes; offset < bytes; offset += range_bytes) {
    others.push_back(std::async(std::launch::async, move, offset / range_bytes, offset,
                                std::min(range_bytes, bytes - offset)));
  }
  absl::Status status = move(0, 0, std::min(range_bytes, bytes));
  for (std::future<absl::Status>& other : others) status.Update(other.get());
  return status;
}

}  // namespace quern
