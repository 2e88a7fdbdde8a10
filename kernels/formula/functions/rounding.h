#pragma once

// The rounding functions. They act on the decimal that a user sees, not on the double behind it:
// 2.675 is stored a little low, and still rounds to 2.68.

#ifndef KERNEL_DIALECT
#include "kernels/formula/functions/operators.h"
namespace quern::formula {
#endif

// Snaps `x` to a multiple of one half if it equals that to 15 digits.
FUNCTION double as_shown(double x) {
  const double nearest = rint(2 * x) / 2, distance = fabs(x - nearest);
  if (distance == 0 || !(distance < 5e-15 * fabs(x))) return x;
  double half_last_digit = 5e-15;
  for (u64 whole = (u64)fabs(x); whole >= 10; whole /= 10) half_last_digit *= 10;
  return distance < (fabs(x) < 1 ? 5e-16 : half_last_digit) ? nearest : x;
}

enum { TO_NEAREST, TOWARD_ZERO, AWAY_FROM_ZERO };

FUNCTION double round_whole(double x, int direction) {
  x = as_shown(x);
  if (direction == TO_NEAREST) return round(x);
  return direction == TOWARD_ZERO ? trunc(x) : copysign(ceil(fabs(x)), x);
}

FUNCTION double round_to_digits(double x, double digits, int direction) {
  const double scale = whole_power(10.0, (u32)fmin(fabs(digits), 308.0));
  const double scaled = digits < 0 ? x / scale : x * scale;
  if (!(fabs(scaled) < 0x1p52)) return x;
  return digits < 0 ? round_whole(scaled, direction) * scale
                    : round_whole(scaled, direction) / scale;
}

FUNCTION double fn_round(double x, double digits) { return round_to_digits(x, digits, TO_NEAREST); }
FUNCTION double fn_rounddown(double x, double digits) {
  return round_to_digits(x, digits, TOWARD_ZERO);
}
FUNCTION double fn_roundup(double x, double digits) {
  return round_to_digits(x, digits, AWAY_FROM_ZERO);
}
FUNCTION double fn_int(double x) { return floor(as_shown(x)); }

// Computes steps * step, by division where that is more exact: 71 * 0.1 is 7.1000000000000005, but
// 71 / 10 is 7.1.
FUNCTION double multiple_of(double steps, double step) {
  const double per_unit = as_shown(1 / step);
  return fabs(step) < 1 && is_exact_integer(per_unit) ? steps / per_unit : steps * step;
}

FUNCTION double fn_ceiling(double x, double step) {
  if (x == 0 || step == 0) return 0;
  return x > 0 && step < 0 ? error(ERROR_NUM) : multiple_of(ceil(as_shown(x / step)), step);
}

FUNCTION double fn_floor(double x, double step) {
  if (x == 0) return 0;
  if (step == 0) return error(ERROR_DIV0);
  return x > 0 && step < 0 ? error(ERROR_NUM) : multiple_of(fn_int(x / step), step);
}

FUNCTION double fn_mround(double x, double step) {
  if (x == 0 || step == 0) return 0;
  return (x < 0) != (step < 0) ? error(ERROR_NUM)
                               : multiple_of(round_whole(x / step, TO_NEAREST), step);
}

// If `mirrors` is not 0, a negative number is rounded by its magnitude.
FUNCTION double round_to_step(double x, double step, bool upward, double mirrors) {
  if (x == 0 || step == 0) return 0;
  const double steps = as_shown(x / fabs(step));
  return multiple_of(upward != (x < 0 && mirrors != 0) ? ceil(steps) : floor(steps), fabs(step));
}

FUNCTION double fn_ceiling_math(double x, double step, double mirrors) {
  return round_to_step(x, step, true, mirrors);
}
FUNCTION double fn_floor_math(double x, double step, double mirrors) {
  return round_to_step(x, step, false, mirrors);
}

FUNCTION double fn_even(double x) { return 2 * round_whole(x / 2, AWAY_FROM_ZERO); }

FUNCTION double fn_odd(double x) {
  const double size = 2 * round_whole((fabs(x) + 1) / 2, AWAY_FROM_ZERO) - 1;
  return x < 0 ? -size : size;
}

FUNCTION double fn_quotient(double a, double b) {
  return b == 0 ? error(ERROR_DIV0) : round_whole(a / b, TOWARD_ZERO);
}

// The least denominator, up to `most`, of the fractions that come nearest to `x`.
FUNCTION i32 nearest_denominator(double x, i32 most) {
  const double part = fabs(x - trunc(x));
  double least_miss = 1;
  i32 best = 1;
  for (i32 by = 1; by <= most && least_miss > 1e-15; ++by) {
    const double miss = fabs(part - round(part * by) / by);
    if (miss >= least_miss - 1e-15) continue;
    least_miss = miss;
    best = by;
  }
  return best;
}

// The styles in which a number format rounds. The comments say what `size` means for each.
enum {
  DISPLAY_ALL,
  DISPLAY_DECIMALS,    // The decimal places, which are negative for thousands.
  DISPLAY_SCIENTIFIC,  // The same, before an exponent that is a multiple of `step`.
  DISPLAY_FRACTION,    // The largest denominator.
  DISPLAY_PARTS,       // The one denominator.
};

FUNCTION double fn_displayed(double x, double style, double size, double step) {
  if (x == 0 || (i32)style == DISPLAY_ALL) return x;
  if ((i32)style == DISPLAY_SCIENTIFIC) size -= floor(floor(log10(fabs(x))) / step) * step;
  if ((i32)style == DISPLAY_DECIMALS || (i32)style == DISPLAY_SCIENTIFIC) return fn_round(x, size);
  if ((i32)style == DISPLAY_FRACTION) size = nearest_denominator(x, (i32)size);
  return fabs(x) < 0x1p52 ? round_whole(x * size, TO_NEAREST) / size : x;
}

// The result has the divisor's sign.
FUNCTION double fn_mod(double a, double b) {
  if (b == 0) return error(ERROR_DIV0);
  const double remainder = fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
