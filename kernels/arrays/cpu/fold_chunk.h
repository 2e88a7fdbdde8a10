#pragma once

// Reduces one chunk of an array with SIMD instructions.

#include "kernels/arrays/cpu/chunks.h"
#include "kernels/arrays/elements/element.h"

namespace quern::arrays {

// The fold of a chunk's elements, or of their products with `factors` if those are not null.
u64 FoldChunk(int fold, int type, const void* elements, const void* factors, Chunk chunk);

}  // namespace quern::arrays
