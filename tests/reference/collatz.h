#pragma once

// Follows Collatz trajectories one step at a time in GMP's integers, with no sieve and no tables.
// It shares no code with the engines.

#include <gmpxx.h>

#include <cstdint>
#include <vector>

namespace quern::reference {

// The highest value so far, and the first starting number `n` to attain it.
struct Maximum {
  void Update(const mpz_class& start, const mpz_class& attained) {
    if (attained > value) *this = {start, attained};
  }

  mpz_class n;
  mpz_class value = -1;
};

// A glide is the part of a trajectory before it first falls below its start.
struct Glides {
  Maximum peak, length;
  mpz_class length_sum;
  std::vector<mpz_class> undecided;  // The starts that had not fallen within the step limit.
  // The count and the checksum of the glides with more than 256 halvings, whatever the step limit.
  uint64_t long_count = 0, long_sum = 0;
};

// Walks `count` numbers from `first` on, each until it falls or has taken `step_limit` steps.
Glides WalkEveryGlide(const mpz_class& first, uint64_t count, int64_t step_limit = INT64_MAX);

// A trajectory's delay is the number of its steps to 1.
struct Trajectories {
  Maximum peak, delay;
  mpz_class delay_sum;
};

// Walks `count` numbers from `first` on, each down to 1.
Trajectories WalkEveryTrajectory(const mpz_class& first, uint64_t count);

struct AlphaChecksum {
  uint64_t checksum = 0;
  std::vector<mpz_class> overflows;  // The starts whose walk might not fit in 128 bits.
};

// The rule of docs/collatz.md for checksum_alpha, in integers of any size.
AlphaChecksum SumAlpha(const mpz_class& first, uint64_t count);

}  // namespace quern::reference
