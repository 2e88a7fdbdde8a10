#pragma once

// Scans a range for the maxima and sums of delay, glide and peak.

#include <gmpxx.h>

#include <memory>
#include <optional>

#include "kernels/collatz/scan/sweep_cache.h"
#include "kernels/collatz/verify/verify_task.h"

namespace quern::collatz {

// Which results are wanted. Each can cost a pass over the range.
struct Measures {
  bool peak = false;
  bool delay = false;
  bool glide = false;
  bool glide_peak = false;
  bool delay_sum = false;
  bool glide_sum = false;

  static constexpr Measures All() { return {true, true, true, true, true, true}; }

  bool operator==(const Measures&) const = default;
};

struct ScanRequest {
  Range range;
  Measures measures = Measures::All();
  // With kFull, `glide_peak` is only sure to find all-time path records, and `glide` is not found.
  Sieve sieve = Sieve::kDescent;

  // The passes that the measures need: a verification, and sweeps of some SWEEP_ kinds.
  std::optional<VerifyRequest> verification() const;
  std::vector<int> sweeps() const;
};

// Fields that were not asked for may be filled in too.
struct ScanResult {
  Record peak, delay, glide, glide_peak;
  mpz_class delay_sum, glide_sum;

  // Merges in the result for another range, or for other measures.
  void Merge(const ScanResult& other);

  bool operator==(const ScanResult&) const = default;
};

std::unique_ptr<TaskFor<ScanResult>> MakeScanTask(FilterCache& filters, SweepCache& sweeps,
                                                  Cpu& host, const ScanRequest& request);

}  // namespace quern::collatz
