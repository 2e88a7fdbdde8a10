#pragma once

#include "backends/cpu/thread_pool.h"
#include "kernels/arrays/elements/primitives.h"

namespace quern::arrays {

// Primitives::Sort on the host's threads.
absl::StatusOr<Pairs> SampleSort(ThreadPool& threads, const Pairs& pairs);

}  // namespace quern::arrays
