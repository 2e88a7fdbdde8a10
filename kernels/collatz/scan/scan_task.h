#pragma once

#include <gmpxx.h>

#include <memory>
#include <optional>

#include "kernels/collatz/scan/sweep_cache.h"
#include "kernels/collatz/verify/verify_task.h"

namespace quern::collatz {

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
  // With kFull, `glide_peak` is sure only to find all-time path records, and `glide` finds nothing.
  Sieve sieve = Sieve::kDescent;

  // The passes over the range that the measures need.
  std::optional<VerifyRequest> verification() const;
  std::vector<int> sweeps() const;
};

// What was not asked for may be filled in too.
struct Scan {
  Record peak, delay, glide, glide_peak;
  mpz_class delay_sum, glide_sum;

  // Adds the result of other numbers, or of other measures.
  void Merge(const Scan& other);

  bool operator==(const Scan&) const = default;
};

std::unique_ptr<TaskFor<Scan>> MakeScanTask(FilterCache& filters, SweepCache& sweeps, Cpu& host,
                                            const ScanRequest& request);

}  // namespace quern::collatz
