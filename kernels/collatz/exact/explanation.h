#pragma once

// Explains why one number counts as verified, in a form that can be checked by hand.

#include <gmpxx.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/collatz/exact/walk.h"

namespace quern::collatz {

// Parses a starting number, which must be at least 1.
absl::StatusOr<mpz_class> ParseStart(std::string_view text);

// How a number's walk ends. Checking this does not depend on any sieve.
struct Explanation {
  Walk walk;
  // If the walk merges: a number below the start that reaches `walk.end` in `smaller_steps` steps.
  mpz_class smaller;
  uint32_t smaller_steps = 0;
};

absl::StatusOr<Explanation> Explain(const mpz_class& n, const WalkOptions& options);

// The values from `n` on in decimal, over `steps` steps or until they would pass `max_bytes`.
std::vector<std::string> ListValues(mpz_class n, const Map& map, uint32_t steps, size_t max_bytes);

}  // namespace quern::collatz
