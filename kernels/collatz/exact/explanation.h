#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/collatz/exact/walk.h"

namespace quern::collatz {

// A large integer of at least 1.
absl::StatusOr<mpz_class> ParseStart(std::string_view text);

// Why a number needs no more walking, in a form that can be checked without trusting any sieve.
struct Explanation {
  Walk walk;
  // For a merge: a number below the start that reaches `walk.end` in so many steps.
  mpz_class smaller;
  uint32_t smaller_steps = 0;
};

absl::StatusOr<Explanation> Explain(const mpz_class& n, const Rules& rules);

// The values from `n` on in decimal, over `steps` steps or until they would pass `max_bytes`.
std::vector<std::string> ListValues(mpz_class n, const Map& map, uint32_t steps, size_t max_bytes);

}  // namespace quern::collatz
