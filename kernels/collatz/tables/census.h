#pragma once

#include <gmpxx.h>

#include <optional>

#include "absl/status/statusor.h"

namespace quern::collatz {

// What the first `depth` shortcut steps do to the residues mod 2^depth, counted without listing
// them. It holds for numbers from SMALLEST_FILTERED on.
struct Census {
  mpz_class survivors;
  // Summed over the others, up to their falls.
  mpz_class odd_steps;
  mpz_class standard_steps;
};

Census TakeCensus(int depth);

struct Survivors {
  mpz_class count;
  std::optional<mpz_class> residue_sum;
};

// From the descent sieve's own table while that is quick to build, and from the census beyond.
absl::StatusOr<Survivors> CountSurvivors(int depth);

}  // namespace quern::collatz
