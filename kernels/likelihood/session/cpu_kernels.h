#pragma once

// The CPU's kernels for a session's scripts.

#include <cstddef>

#include "kernels/likelihood/session/layout.h"

namespace quern::likelihood::session {

// One item of a pass.
struct Item {
  const Pass& pass;
  u32 index;
  double* memory;
  const double* script;
  double* scratch;  // Aligned, and the thread's own.
};

inline size_t ScratchSize(const Pass& sizes) {
  return size_t{2} * sizes.stride * std::max<size_t>(sizes.stride, GROUP_PATTERNS);
}

void MakeMatrix(const Item& item);
void UpdateGroup(const Item& item);

}  // namespace quern::likelihood::session
