#include "tests/reference/collatz.h"

#include <algorithm>

namespace quern::reference {
namespace {

// Returns whether the step was a halving.
bool Step(mpz_class& x) {
  if (mpz_even_p(x.get_mpz_t()) != 0) {
    x >>= 1;
    return true;
  }
  x *= 3;
  ++x;
  return false;
}

uint64_t RemoveTrailingZeros(mpz_class& x) {
  const uint64_t zeros = mpz_scan1(x.get_mpz_t(), 0);
  x >>= zeros;
  return zeros;
}

}  // namespace

Glides WalkEveryGlide(const mpz_class& first, uint64_t count, int64_t step_limit) {
  Glides glides;
  mpz_class n = first, x;
  for (uint64_t i = 0; i < count; ++i, ++n) {
    x = n;
    int64_t steps = 0, halvings = 0;
    glides.peak.Update(n, n);
    while (x >= n && n != 1) {
      halvings += Step(x);
      if (++steps <= step_limit) glides.peak.Update(n, x);
    }
    if (steps > glides.length.value) glides.length.Update(n, std::min(steps, step_limit));
    glides.length_sum += steps;
    if (steps > step_limit) glides.undecided.push_back(n);
    if (halvings > 256) {
      ++glides.long_count;
      glides.long_sum += n.get_ui() * std::min<int64_t>(halvings, 480);
    }
  }
  return glides;
}

Trajectories WalkEveryTrajectory(const mpz_class& first, uint64_t count) {
  Trajectories trajectories;
  mpz_class n = first, x;
  for (uint64_t i = 0; i < count; ++i, ++n) {
    int64_t steps = 0;
    for (x = n; trajectories.peak.Update(n, x), x != 1; ++steps) Step(x);
    trajectories.delay.Update(n, steps);
    trajectories.delay_sum += steps;
  }
  return trajectories;
}

AlphaChecksum SumAlpha(const mpz_class& first, uint64_t count) {
  const mpz_class largest = (mpz_class(1) << 128) - 1;
  AlphaChecksum alpha;
  for (mpz_class start = first | 3; start < first + count; start += 4) {
    for (mpz_class n = start; n >= start; RemoveTrailingZeros(--n)) {
      const uint64_t a = RemoveTrailingZeros(++n);
      alpha.checksum += a;
      if (a >= 81 || n > largest >> (2 * a)) {
        alpha.overflows.push_back(start);
        break;
      }
      for (uint64_t i = 0; i < a; ++i) n *= 3;
    }
  }
  return alpha;
}

}  // namespace quern::reference
