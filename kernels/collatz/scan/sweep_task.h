#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/collatz/range.h"
#include "kernels/collatz/scan/sweep_cache.h"
#include "kernels/task.h"

namespace quern::collatz {

struct Sweep {
  mpz_class sum;  // Of what the sweep counts.
  Record delay;   // Both for trajectories only.
  Record peak;
  uint64_t overflow_count = 0;  // Both for SWEEP_ALPHA only.
  std::vector<u128> overflows;  // Ascending; empty if there are too many.

  // Adds the result of other numbers.
  void Merge(const Sweep& other);

  bool operator==(const Sweep&) const = default;
};

std::unique_ptr<TaskFor<Sweep>> MakeSweepTask(SweepCache& cache, int kind, const Range& range);

}  // namespace quern::collatz
