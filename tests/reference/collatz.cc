#include "tests/reference/collatz.h"

namespace quern::reference {

Glides WalkEveryNumber(const mpz_class& first, uint64_t count, int64_t step_limit) {
  Glides glides;
  mpz_class n = first;
  mpz_class x;
  for (uint64_t i = 0; i < count; ++i, ++n) {
    x = n;
    for (int64_t steps = 0; x >= n; ++steps) {
      if (x > glides.highest_peak) {
        glides.highest_n = n;
        glides.highest_peak = x;
      }
      if (n == 1) break;
      if (steps == step_limit) {
        glides.undecided.push_back(n);
        break;
      }
      if (mpz_odd_p(x.get_mpz_t()) != 0) {
        x *= 3;
        ++x;
      } else {
        x >>= 1;
      }
    }
  }
  return glides;
}

}  // namespace quern::reference
