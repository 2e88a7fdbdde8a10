#pragma once

// Computes the result of each aggregate function from its Accumulator. Each result then goes
// through final_result, which applies any error that the cells held.

#ifndef KERNEL_DIALECT
#include "kernels/formula/functions/accumulator.h"
namespace quern::formula {
#endif

FUNCTION double final_result(int aggregate, Accumulator accumulator, double result) {
  return !has_property(aggregate, COUNTS_ONLY) && is_error(accumulator.first_error)
             ? accumulator.first_error
         : is_logical(result) ? result
                              : checked(result);
}

FUNCTION double fn_total(Accumulator t) { return t.value + t.correction; }
FUNCTION double fn_total_of_pairs(Accumulator t) {
  return is_empty(t) ? error(ERROR_DIV0) : fn_total(t);
}
FUNCTION double fn_count(Accumulator t) { return t.count; }
FUNCTION double fn_average(Accumulator t) { return op_divide(fn_total(t), t.count); }
FUNCTION double fn_growth(Accumulator t) { return is_empty(t) ? 1.0 : t.value; }
FUNCTION double fn_geomean(Accumulator t) { return exp(fn_total(t) / t.count); }
FUNCTION double fn_harmean(Accumulator t) {
  return is_empty(t) ? error(ERROR_NA) : t.count / fn_total(t);
}

FUNCTION double logical_result(Accumulator t, bool truth) {
  return is_empty(t) ? error(ERROR_VALUE) : logical(truth);
}
FUNCTION double fn_and(Accumulator t) { return logical_result(t, t.value == t.count); }
FUNCTION double fn_or(Accumulator t) { return logical_result(t, t.value > 0); }
FUNCTION double fn_xor(Accumulator t) { return logical_result(t, (u64)t.value % 2 == 1); }

FUNCTION double unless_degenerate(bool is_degenerate, double result) {
  return is_degenerate ? error(ERROR_DIV0) : result;
}

FUNCTION double fn_devsq(Accumulator t) { return is_empty(t) ? error(ERROR_NUM) : t.xx; }
FUNCTION double fn_var(Accumulator t) {
  return unless_degenerate(t.count < 2, t.xx / (t.count - 1));
}
FUNCTION double fn_varp(Accumulator t) { return op_divide(t.xx, t.count); }
FUNCTION double fn_stdev(Accumulator t) { return unless_degenerate(t.count < 2, sqrt(fn_var(t))); }
FUNCTION double fn_stdevp(Accumulator t) {
  return unless_degenerate(is_empty(t), sqrt(fn_varp(t)));
}

FUNCTION double fn_skewp(Accumulator t) {
  return unless_degenerate(t.count < 3 || t.xx == 0, t.xxx / t.xx / sqrt(t.xx / t.count));
}

FUNCTION double fn_skew(Accumulator t) {
  const double n = t.count;
  return unless_degenerate(n < 3 || t.xx == 0, fn_skewp(t) * sqrt(n * (n - 1)) / (n - 2));
}

FUNCTION double fn_kurt(Accumulator t) {
  const double n = t.count, ratio = t.xxxx / t.xx / t.xx;
  return unless_degenerate(n < 4 || t.xx == 0,
                           (n * (n + 1) * ratio - 3 * (n - 1)) * (n - 1) / ((n - 2) * (n - 3)));
}

// Student's t of the mean, against 0.
FUNCTION double fn_t_value(Accumulator t) {
  return unless_degenerate(t.count < 2 || t.xx == 0, fn_total(t) / sqrt(fn_var(t) / t.count));
}

// For AGG_COVARIANCE, where x is the function's first range. Regressions fit that to the second.
FUNCTION double sum_xy(Accumulator t) { return t.xxx; }
FUNCTION double sum_yy(Accumulator t) { return t.xxxx; }
FUNCTION double fn_covar(Accumulator t) { return op_divide(sum_xy(t), t.count); }
FUNCTION double fn_covars(Accumulator t) {
  return unless_degenerate(t.count < 2, sum_xy(t) / (t.count - 1));
}
FUNCTION double fn_slope(Accumulator t) { return op_divide(sum_xy(t), sum_yy(t)); }
FUNCTION double fn_second_mean(Accumulator t) { return t.y_value + t.y_correction; }

FUNCTION double fn_intercept(Accumulator t) {
  return unless_degenerate(sum_yy(t) == 0, fn_total(t) - fn_slope(t) * fn_second_mean(t));
}

FUNCTION double fn_correl(Accumulator t) {
  const double scale = sqrt(t.xx) * sqrt(sum_yy(t));
  return unless_degenerate(scale == 0, fmax(-1.0, fmin(1.0, sum_xy(t) / scale)));
}

FUNCTION double fn_steyx(Accumulator t) {
  const double residue = fmax(0.0, t.xx - sum_xy(t) * fn_slope(t));
  return unless_degenerate(t.count < 3 || sum_yy(t) == 0, sqrt(residue / (t.count - 2)));
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
