#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <vector>

namespace quern::reference {

struct Glides {
  mpz_class highest_n;
  mpz_class highest_peak;
  std::vector<mpz_class> undecided;
};

// Walks `count` numbers from `first` on, each until it falls or has taken `step_limit` steps.
Glides WalkEveryNumber(const mpz_class& first, uint64_t count, int64_t step_limit);

}  // namespace quern::reference
