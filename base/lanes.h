#pragma once

#include <algorithm>
#include <cstddef>
#include <future>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/arithmetic.h"

namespace quern {

inline constexpr size_t kMaxLanes = 8;

// How many threads a transfer of this size is worth.
inline size_t LanesFor(size_t bytes) { return std::clamp<size_t>(bytes >> 24, 1, kMaxLanes); }

// Cuts `bytes` into stretches of whole MiB, moves each on a thread of its own, and returns the
// first failure.
inline absl::Status InLanes(
    size_t bytes, absl::FunctionRef<absl::Status(size_t lane, size_t offset, size_t size)> move) {
  const size_t stretch = RoundUp(DivideRoundingUp(bytes, LanesFor(bytes)), 1 << 20);
  std::vector<std::future<absl::Status>> others;
  for (size_t offset = stretch; offset < bytes; offset += stretch) {
    others.push_back(std::async(std::launch::async, move, offset / stretch, offset,
                                std::min(stretch, bytes - offset)));
  }
  absl::Status status = move(0, 0, std::min(stretch, bytes));
  for (std::future<absl::Status>& other : others) status.Update(other.get());
  return status;
}

}  // namespace quern
