#pragma once

// Splits an array into fixed chunks, and runs a function on each with the host's threads.

#include <algorithm>
#include <cstddef>

#include "absl/functional/function_ref.h"
#include "backends/cpu/thread_pool.h"
#include "base/arithmetic.h"
#include "base/work_context.h"

namespace quern::arrays {

// Independent of the number of threads, so that floating-point sums are too.
inline constexpr size_t kChunkLength = size_t{1} << 14;

struct Chunk {
  size_t index, first, end;
};

inline size_t ChunkCount(size_t length) { return DivideRoundingUp(length, kChunkLength); }

inline void ForEachChunk(ThreadPool& threads, size_t length,
                         absl::FunctionRef<void(Chunk, size_t worker)> visit) {
  // In a long array each thread takes a huge page's worth of chunks, so that no two threads wait on
  // the same page fault.
  const size_t chunks = ChunkCount(length);
  const size_t run = std::clamp<size_t>(chunks / (4 * threads.size()), 1, 32);
  threads.ParallelFor(DivideRoundingUp(chunks, run), [&](size_t group, size_t worker) {
    for (size_t i = group * run; i < std::min(chunks, (group + 1) * run); ++i) {
      Yield();
      visit({i, i * kChunkLength, std::min(length, (i + 1) * kChunkLength)}, worker);
    }
  });
}

}  // namespace quern::arrays
