#pragma once

// What aggregates make of their tallies. Each result goes through finished().

#ifndef KERNEL_DIALECT
#include "kernels/formula/functions/tally.h"
namespace quern::formula {
#endif

FUNCTION double finished(int fold, Tally tally, double result) {
  return !has_property(fold, COUNTS_ONLY) && is_error(tally.first_error) ? tally.first_error
         : is_logical(result)                                            ? result
                                                                         : checked(result);
}

FUNCTION double fn_total(Tally t) { return t.value + t.correction; }
FUNCTION double fn_total_of_pairs(Tally t) { return is_empty(t) ? error(ERROR_DIV0) : fn_total(t); }
FUNCTION double fn_count(Tally t) { return t.count; }
FUNCTION double fn_average(Tally t) { return op_divide(fn_total(t), t.count); }
FUNCTION double fn_growth(Tally t) { return is_empty(t) ? 1.0 : t.value; }
FUNCTION double fn_geomean(Tally t) { return exp(fn_total(t) / t.count); }
FUNCTION double fn_harmean(Tally t) {
  return is_empty(t) ? error(ERROR_NA) : t.count / fn_total(t);
}

FUNCTION double verdict(Tally t, bool truth) {
  return is_empty(t) ? error(ERROR_VALUE) : logical(truth);
}
FUNCTION double fn_and(Tally t) { return verdict(t, t.value == t.count); }
FUNCTION double fn_or(Tally t) { return verdict(t, t.value > 0); }
FUNCTION double fn_xor(Tally t) { return verdict(t, (u64)t.value % 2 == 1); }

FUNCTION double unless_degenerate(bool is_degenerate, double result) {
  return is_degenerate ? error(ERROR_DIV0) : result;
}

FUNCTION double fn_devsq(Tally t) { return is_empty(t) ? error(ERROR_NUM) : t.xx; }
FUNCTION double fn_var(Tally t) { return unless_degenerate(t.count < 2, t.xx / (t.count - 1)); }
FUNCTION double fn_varp(Tally t) { return op_divide(t.xx, t.count); }
FUNCTION double fn_stdev(Tally t) { return unless_degenerate(t.count < 2, sqrt(fn_var(t))); }
FUNCTION double fn_stdevp(Tally t) { return unless_degenerate(is_empty(t), sqrt(fn_varp(t))); }

FUNCTION double fn_skewp(Tally t) {
  return unless_degenerate(t.count < 3 || t.xx == 0, t.xxx / t.xx / sqrt(t.xx / t.count));
}

FUNCTION double fn_skew(Tally t) {
  const double n = t.count;
  return unless_degenerate(n < 3 || t.xx == 0, fn_skewp(t) * sqrt(n * (n - 1)) / (n - 2));
}

FUNCTION double fn_kurt(Tally t) {
  const double n = t.count, ratio = t.xxxx / t.xx / t.xx;
  return unless_degenerate(n < 4 || t.xx == 0,
                           (n * (n + 1) * ratio - 3 * (n - 1)) * (n - 1) / ((n - 2) * (n - 3)));
}

// Student's t of the mean, against 0.
FUNCTION double fn_t_value(Tally t) {
  return unless_degenerate(t.count < 2 || t.xx == 0, fn_total(t) / sqrt(fn_var(t) / t.count));
}

// In these, the first range is fitted to the second.
FUNCTION double cross_of(Tally t) { return t.xxx; }
FUNCTION double second_spread(Tally t) { return t.xxxx; }
FUNCTION double fn_covar(Tally t) { return op_divide(cross_of(t), t.count); }
FUNCTION double fn_covars(Tally t) {
  return unless_degenerate(t.count < 2, cross_of(t) / (t.count - 1));
}
FUNCTION double fn_slope(Tally t) { return op_divide(cross_of(t), second_spread(t)); }
FUNCTION double fn_second_mean(Tally t) { return t.y_value + t.y_correction; }

FUNCTION double fn_intercept(Tally t) {
  return unless_degenerate(second_spread(t) == 0, fn_total(t) - fn_slope(t) * fn_second_mean(t));
}

FUNCTION double fn_correl(Tally t) {
  const double scale = sqrt(t.xx) * sqrt(second_spread(t));
  return unless_degenerate(scale == 0, fmax(-1.0, fmin(1.0, cross_of(t) / scale)));
}

FUNCTION double fn_steyx(Tally t) {
  const double residue = fmax(0.0, t.xx - cross_of(t) * fn_slope(t));
  return unless_degenerate(t.count < 3 || second_spread(t) == 0, sqrt(residue / (t.count - 2)));
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
