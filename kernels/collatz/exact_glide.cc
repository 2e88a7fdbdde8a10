#include "kernels/collatz/exact_glide.h"

#include <optional>

namespace quern::collatz {
namespace {

bool IsOdd(u128 x) { return (x & 1) != 0; }
bool IsOdd(const mpz_class& x) { return mpz_odd_p(x.get_mpz_t()) != 0; }
bool MayOverflow(u128 x) { return x >> 125 != 0; }
bool MayOverflow(const mpz_class& /*x*/) { return false; }
mpz_class ToBig(const mpz_class& x) { return x; }
using collatz::ToBig;

// The merge rules are those of heights.h, which docs/collatz.md derives. No result if Integer is
// too narrow.
template <typename Integer>
std::optional<Glide> Walk(const Integer& n, Sieve sieve, uint32_t step_limit) {
  Integer x = n;
  Integer peak = n;
  Integer run_start = n;  // Where the latest run of odd steps began.
  int halvings = 0;       // Since the last odd step.
  for (uint32_t step = 0; step < step_limit; ++step) {
    if (MayOverflow(x)) return std::nullopt;
    if (IsOdd(x)) {
      if (halvings != 1) run_start = x;
      halvings = 0;
      x *= 3;
      x += 1;
      if (x > peak) peak = x;
      continue;
    }
    x >>= 1;
    ++halvings;
    const bool merges = sieve == Sieve::kFull && halvings > 1 && halvings % 2 == 1 &&
                        (2 * x <= 3 * n || (halvings == 3 && run_start <= 2 * n));
    if (x < n || merges) return Glide{ToBig(peak), true};
  }
  return Glide{ToBig(peak), false};
}

}  // namespace

Glide WalkExactly(u128 n, Sieve sieve, uint32_t step_limit) {
  if (n == 1) return {1, true};
  if (std::optional<Glide> narrow = Walk(n, sieve, step_limit)) return *std::move(narrow);
  return Walk(ToBig(n), sieve, step_limit).value_or(Glide());
}

}  // namespace quern::collatz
