#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <vector>

namespace quern::reference {

// The first number to attain the highest value.
struct Best {
  void Offer(const mpz_class& start, const mpz_class& attained) {
    if (attained > value) *this = {start, attained};
  }

  mpz_class n;
  mpz_class value = -1;
};

struct Glides {
  Best peak, length;
  mpz_class length_sum;
  std::vector<mpz_class> undecided;
  // Of those with more than 256 halvings, whatever the step limit.
  uint64_t long_count = 0, long_sum = 0;
};

// Walks `count` numbers from `first` on, each until it falls or has taken `step_limit` steps.
Glides WalkEveryGlide(const mpz_class& first, uint64_t count, int64_t step_limit = INT64_MAX);

struct Trajectories {
  Best peak, delay;
  mpz_class delay_sum;
};

Trajectories WalkEveryTrajectory(const mpz_class& first, uint64_t count);

struct Alpha {
  uint64_t checksum = 0;
  std::vector<mpz_class> overflows;
};

// The rule of docs/collatz.md for checksum_alpha, in integers of any size.
Alpha SumAlpha(const mpz_class& first, uint64_t count);

}  // namespace quern::reference
