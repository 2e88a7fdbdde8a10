#pragma once

// Counts the residues mod 2^depth that survive the descent sieve, without listing them.

#include <gmpxx.h>

#include <optional>

#include "absl/status/statusor.h"

namespace quern::collatz {

// A residue survives if its numbers have not fallen below their start after `depth` steps of the
// shortcut map. The counts hold for numbers from SMALLEST_FILTERED on.
struct DescentStats {
  mpz_class survivors;
  // The steps until the fall, summed over the residues that do not survive.
  mpz_class odd_steps;
  mpz_class standard_steps;
};

DescentStats ComputeDescentStats(int depth);

struct SurvivorCount {
  mpz_class count;
  std::optional<mpz_class> residue_sum;
};

// Up to a depth at which the sieve's own table is quick to build, this counts that table and sums
// its residues. Beyond that it uses ComputeDescentStats, and gives no sum.
absl::StatusOr<SurvivorCount> CountSurvivors(int depth);

}  // namespace quern::collatz
