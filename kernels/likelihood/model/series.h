#pragma once

// Transition probabilities by uniformisation. Compiles both as C++ and as kernel source.
//
// The process is treated as jumping at the constant rate of its fastest state, by a stochastic
// matrix R that may also leave the state unchanged. After x expected jumps, the probabilities are
// exp(-x) times the sum of x^k R^k / k!. No term is negative, so even the smallest probabilities
// keep their precision, whether or not the process is reversible.

#ifndef KERNEL_DIALECT
#include "backends/dialect/host.h"
namespace quern::likelihood {
#endif

// Enough terms for x up to 1. An entry's first nonzero term may come as late as the longest path
// between two states, so a series has that many more.
enum { SERIES_TERMS = 19 };

// Scaling and squaring: sum `terms` terms at x = `jumps`, and then square the matrix `squarings`
// times.
typedef struct {
  double jumps;
  u32 terms;
  u32 squarings;
} Expansion;

FUNCTION Expansion expand(double jumps, u32 longest_path) {
  // After 2^64 jumps any process has reached its stationary distribution.
  const double capped = fmin(jumps, 18446744073709551616.0);
  const u32 squarings = capped > 1 ? (u32)(bits_of(capped) >> 52) - 1022 : 0;
  const double x = capped * double_of((u64)(1023 - squarings) << 52);
  const u32 terms = x < 1.0 / 128 ? 7 : x < 1.0 / 8 ? 11 : (u32)SERIES_TERMS;
  const Expansion expansion = {x, terms + longest_path, squarings};
  return expansion;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::likelihood
#endif
