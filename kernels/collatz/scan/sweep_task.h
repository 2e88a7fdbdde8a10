#pragma once

// The task that sweeps a range: it measures every number (sweep.h), and gives sums and maxima.

#include <gmpxx.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/collatz/range.h"
#include "kernels/collatz/scan/sweep_cache.h"
#include "kernels/task.h"

namespace quern::collatz {

struct SweepResult {
  mpz_class sum;  // Of the count that the sweep's kind names.
  Record delay;   // This and `peak` are only for the sweeps that go to 1.
  Record peak;
  uint64_t overflow_count = 0;  // This and `overflows` are only for SWEEP_ALPHA.
  std::vector<u128> overflows;  // Ascending; empty if there are too many.

  // Merges in the result for another range.
  void Merge(const SweepResult& other);

  bool operator==(const SweepResult&) const = default;
};

// `kind` is one of the SWEEP_ constants.
std::unique_ptr<TaskFor<SweepResult>> MakeSweepTask(SweepCache& cache, int kind,
                                                    const Range& range);

}  // namespace quern::collatz
