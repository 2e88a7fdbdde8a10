#include "kernels/collatz/exact/trajectory.h"

#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "kernels/collatz/exact/explanation.h"

namespace quern::collatz {

absl::StatusOr<Trajectory> Trace(const mpz_class& n) {
  constexpr uint32_t kMaxDelay = 10'000'000;  // Ten times that of 2^65536 - 1.
  Trajectory path{.glide_peak = n, .peak = n};
  for (mpz_class x = n;; ++path.delay) {
    path.value_sum += x;
    path.logarithms.push_back(Log2(x) * std::log10(2));
    if (x > path.peak) {
      path.peak = x;
      path.peak_step = path.delay;
    }
    if (path.glide == 0 && x < n) {
      path.glide = path.delay;
      path.glide_peak = path.peak;
    }
    if (x == 1) return path;
    YieldAfter();
    if (path.delay == kMaxDelay) {
      return WithReason(
          absl::OutOfRangeError(absl::StrCat("it has not reached 1 after ", kMaxDelay, " steps")),
          "UNDECIDED");
    }
    if (mpz_odd_p(x.get_mpz_t()) != 0) {
      x *= 3;
      ++x;
      ++path.odd_steps;
    } else {
      x >>= 1;
    }
  }
}

absl::StatusOr<std::string> ValuesAsText(const mpz_class& n, const Trajectory& trajectory) {
  constexpr double kMaxBytes = 64 << 20;
  const auto& digits = trajectory.logarithms;
  const double bytes = std::reduce(digits.begin(), digits.end(), 2.0 * digits.size());
  if (bytes > kMaxBytes) {
    return InvalidInput(
        "number", absl::StrCat("its values would take ", FormatBytes(bytes), ", and the limit is ",
                               FormatBytes(kMaxBytes), "; ask for the plot instead"));
  }
  return absl::StrJoin(ListValues(n, Map(), trajectory.delay, SIZE_MAX), "\n") + "\n";
}

}  // namespace quern::collatz
