#pragma once

// A stable parallel sort on the CPU.

#include "backends/cpu/thread_pool.h"
#include "kernels/arrays/elements/primitives.h"

namespace quern::arrays {

// Implements Primitives::Sort.
absl::StatusOr<Pairs> SampleSort(ThreadPool& threads, const Pairs& pairs);

}  // namespace quern::arrays
