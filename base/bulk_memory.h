// Fills and copies memory of a size that a request decides, with yields in between.

#pragma once

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <span>

#include "base/work_context.h"

namespace quern {

// Writing this much to pages that are new takes about a millisecond.
inline constexpr size_t kBytesPerYield = size_t{2} << 20;

// Calls `visit(first, count)` for consecutive pieces of `size` elements, and yields between them.
template <typename Element, typename Visit>
void ForEachPiece(size_t size, Visit visit) {
  constexpr size_t kPiece = std::max<size_t>(kBytesPerYield / sizeof(Element), 1);
  for (size_t first = 0; first < size; first += kPiece) {
    if (first > 0) Yield();
    visit(first, std::min(kPiece, size - first));
  }
}

template <typename T>
void FillYielding(std::span<T> elements, const std::type_identity_t<T>& value) {
  ForEachPiece<T>(elements.size(), [&](size_t first, size_t count) {
    std::fill_n(elements.data() + first, count, value);
  });
}

template <typename T>
void CopyYielding(std::span<const std::type_identity_t<T>> from, T* to) {
  ForEachPiece<T>(from.size(), [&](size_t first, size_t count) {
    std::copy_n(from.data() + first, count, to + first);
  });
}

}  // namespace quern
