#pragma once

// From the reports of a tile's site classes to its results. Kernels and the CPU run the same code.

#ifndef KERNEL_DIALECT
#include "kernels/likelihood/machine/layout.h"
namespace quern::likelihood {
#endif

FUNCTION double times_two_to(double value, double power) {
  return power == 0 || value == 0 ? value : value * exp2(power);
}

// `common_states` are those that every taxon allows.
FUNCTION double invariant_likelihood(GLOBAL const double* terms, u64 common_states) {
  double sum = 0;
  for (u32 state = 0; common_states != 0; ++state, common_states >>= 1) {
    if (common_states & 1) sum += terms[state];
  }
  return sum;
}

// The mean of a row over the classes, once their values have become posterior probabilities.
// `reports` points at one pattern.
FUNCTION double posterior_mean(GLOBAL const Batch* batch, GLOBAL const double* reports, u64 row) {
  double mean = 0;
  for (u32 i = 0; i < batch->class_count; ++i) {
    GLOBAL const double* report = reports + i * report_size(batch);
    if (*report > 0) mean += *report * report[row * TILE_PATTERNS];
  }
  return mean;
}

// Fills one pattern's column of `mixed`, replaces each class's value by its posterior probability,
// and returns the pattern's share of the job's sum.
FUNCTION double mix_pattern(GLOBAL const Batch* batch, u32 job, double invariant, double weight,
                            GLOBAL double* reports, GLOBAL double* mixed) {
  GLOBAL const SiteClass* classes = classes_of(batch, job);
  const u32 class_count = batch->class_count;
  const u64 size = report_size(batch), to_power = (u64)REPORT_POWER * TILE_PATTERNS;

  double power = invariant > 0 ? 0 : IMPOSSIBLE;
  for (u32 i = 0; i < class_count; ++i) {
    const double own = reports[i * size + to_power];
    if (reports[i * size] > 0 && own > power) power = own;
  }
  invariant = times_two_to(invariant, -power);
  double sum = invariant, rate = 0;
  for (u32 i = 0; i < class_count; ++i) {
    const double term =
        classes[i].weight * times_two_to(reports[i * size], reports[i * size + to_power] - power);
    reports[i * size] = term;
    sum += term;
    rate += term * classes[i].rate;
  }

  const double share = sum > 0 ? 1 / sum : 0;
  const double log_likelihood = sum > 0 ? log(sum) + power * 0.6931471805599453 : IMPOSSIBLE;
  const bool is_plain = job_of(batch, job)->sums_likelihoods != 0;
  const double slope_weight = is_plain ? weight * times_two_to(sum, power) : weight;
  mixed[(u64)MIXED_LOG_LIKELIHOOD * TILE_PATTERNS] = log_likelihood;
  mixed[(u64)MIXED_RATE * TILE_PATTERNS] = rate * share;
  mixed[(u64)MIXED_INVARIANT * TILE_PATTERNS] = invariant * share;
  mixed[(u64)MIXED_WEIGHT * TILE_PATTERNS] = slope_weight;
  if (batch->slope_count + batch->marginal_count > 0) {
    for (u32 i = 0; i < class_count; ++i) reports[i * size] *= share;
  }
  for (u64 i = 0; i < batch->marginal_count; ++i) {
    mixed[(MIXED_MARGINALS + i) * TILE_PATTERNS] =
        posterior_mean(batch, reports, REPORT_SLOPES + batch->slope_count + i);
  }
  return is_plain || weight == 0 ? slope_weight : weight * log_likelihood;
}

// After all of the tile's patterns have been mixed.
FUNCTION void sum_slope(GLOBAL const Batch* batch, u32 branch, GLOBAL const double* reports,
                        GLOBAL const double* mixed, GLOBAL double* sums) {
  double sum = 0, squares = 0;
  for (u32 pattern = 0; pattern < TILE_PATTERNS; ++pattern) {
    const double weight = mixed[(u64)MIXED_WEIGHT * TILE_PATTERNS + pattern];
    if (weight == 0) continue;
    const double slope = posterior_mean(batch, reports + pattern, REPORT_SLOPES + branch);
    sum += weight * slope;
    squares += weight * slope * slope;
  }
  sums[1 + 2 * (u64)branch] = sum;
  sums[2 + 2 * (u64)branch] = squares;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::likelihood
#endif
