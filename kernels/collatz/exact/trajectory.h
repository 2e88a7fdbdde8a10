#pragma once

// The whole trajectory of one number of any size, with its delay, glide and peak.

#include <gmpxx.h>

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace quern::collatz {

// The way from a number to 1 under 3n+1. docs/collatz.md defines the measures.
struct Trajectory {
  uint32_t delay = 0;
  uint32_t odd_steps = 0;
  uint32_t glide = 0;
  uint32_t peak_step = 0;
  mpz_class glide_peak;
  mpz_class peak;
  mpz_class value_sum;
  std::vector<double> logarithms;  // Of each value, to base 10.
};

absl::StatusOr<Trajectory> Trace(const mpz_class& n);

// Every value of the trajectory from `n`, one on each line. Refuses more than 64 MiB.
absl::StatusOr<std::string> ValuesAsText(const mpz_class& n, const Trajectory& trajectory);

}  // namespace quern::collatz
