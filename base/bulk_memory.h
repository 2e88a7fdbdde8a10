// Clears and copies memory of a size that a request decides, with yields in between.

#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "base/work_context.h"

namespace quern {

// Writing this much to new pages takes about a millisecond.
inline constexpr size_t kBytesPerYield = size_t{2} << 20;

template <typename T>
std::vector<T> ZerosYielding(size_t size) {
  std::vector<T> zeros;
  zeros.reserve(size);
  while (zeros.size() < size) {
    if (!zeros.empty()) Yield();
    zeros.resize(std::min(size, zeros.size() + kBytesPerYield / sizeof(T)));
  }
  return zeros;
}

inline void CopyYielding(std::span<const std::byte> from, std::byte* to) {
  for (size_t done = 0; done < from.size(); done += kBytesPerYield) {
    if (done > 0) Yield();
    std::ranges::copy(from.subspan(done, std::min(kBytesPerYield, from.size() - done)), to + done);
  }
}

}  // namespace quern
