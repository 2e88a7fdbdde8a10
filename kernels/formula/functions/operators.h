#pragma once

// Operators and logic, for kernels and the host alike. Functions that take Texts see whole cells.
// The others see only numbers, and their results go through checked().

#ifndef KERNEL_DIALECT
#include "kernels/formula/cells/cell.h"
namespace quern::formula {
#endif

// Spreadsheets treat numbers this close in proportion, about 15 digits, as the same.
#define SAME_NUMBER_TOLERANCE 0x1p-48

FUNCTION bool is_exact_integer(double x) { return x == floor(x) && fabs(x) < 0x1p53; }

FUNCTION bool nearly_equal(double a, double b) {
  if (!(fabs(a - b) <= SAME_NUMBER_TOLERANCE * fabs(a))) return false;
  return a == b || !is_exact_integer(a) || !is_exact_integer(b);
}

FUNCTION double op_add(double a, double b) { return a + b; }
FUNCTION double op_subtract(double a, double b) { return a - b; }
FUNCTION double op_multiply(double a, double b) { return a * b; }
FUNCTION double op_divide(double a, double b) { return b == 0 ? error(ERROR_DIV0) : a / b; }
FUNCTION double op_negate(double a) { return -a; }

// A divisor that is the same in every row has its reciprocal computed once. That is used only if it
// is a power of two, for the very same result.
FUNCTION double divide_by_constant(double a, double b, double exact_reciprocal) {
  return exact_reciprocal != 0 ? a * exact_reciprocal : op_divide(a, b);
}

// As a formula's last operation, these give exactly 0 when the operands all but cancel.
FUNCTION double op_last_subtract(double a, double b) { return nearly_equal(a, b) ? 0.0 : a - b; }
FUNCTION double op_last_add(double a, double b) { return op_last_subtract(a, -b); }

// Exact whenever the result is a whole number below 2^53, or a power of ten up to 10^22.
FUNCTION double whole_power(double base, u32 exponent) {
  double power = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) power *= base;
  }
  return power;
}

FUNCTION double op_power(double base, double exponent) {
  if (exponent == 2) return base * base;
  if (base == 0 && exponent <= 0) return error(exponent == 0 ? ERROR_NUM : ERROR_DIV0);
  // A GPU's pow may miss even 10^2 by a bit.
  if (is_exact_integer(base) && is_exact_integer(exponent) && fabs(exponent) <= 64) {
    const double power = whole_power(base, (u32)fabs(exponent));
    if (fabs(power) <= (base == 10 ? 1e22 : 0x1p53)) return exponent < 0 ? 1 / power : power;
  }
  return pow(base, exponent);
}

// Numbers sort before text, and text before logicals.
FUNCTION i32 sort_class(double cell) { return is_logical(cell) ? 2 : is_text(cell) ? 1 : 0; }

// A blank stands for the other side's emptiest value: 0, "" or FALSE.
FUNCTION double blank_beside(double other) {
  return sort_class(other) == 0 ? 0.0 : make_cell(type_of(other), 0);
}

FUNCTION i32 order_of(Texts texts, double a, double b) {
  if (is_blank(a)) a = blank_beside(b);
  if (is_blank(b)) b = blank_beside(a);
  if (sort_class(a) != sort_class(b)) return sort_class(a) - sort_class(b);
  if (is_number(a)) return nearly_equal(a, b) ? 0 : a < b ? -1 : 1;
  if (is_text(a) && content_of(a) != 0 && content_of(b) != 0) return collate(texts, a, b);
  return (i32)(content_of(a) != 0) - (i32)(content_of(b) != 0);
}

FUNCTION double compare(Texts texts, double a, double b, bool if_less, bool if_equal,
                        bool if_greater) {
  if (is_error(a) || is_error(b)) return is_error(a) ? a : b;
  if (if_less == if_greater && sort_class(a) == 1 && sort_class(b) == 1) {  // No need to collate.
    return logical((facts_of(texts, a).folded == facts_of(texts, b).folded) == if_equal);
  }
  const i32 order = order_of(texts, a, b);
  return logical(order < 0 ? if_less : order == 0 ? if_equal : if_greater);
}

FUNCTION double op_equal(Texts t, double a, double b) {
  return compare(t, a, b, false, true, false);
}
FUNCTION double op_unequal(Texts t, double a, double b) {
  return compare(t, a, b, true, false, true);
}
FUNCTION double op_less(Texts t, double a, double b) {
  return compare(t, a, b, true, false, false);
}
FUNCTION double op_at_most(Texts t, double a, double b) {
  return compare(t, a, b, true, true, false);
}
FUNCTION double op_greater(Texts t, double a, double b) {
  return compare(t, a, b, false, false, true);
}
FUNCTION double op_at_least(Texts t, double a, double b) {
  return compare(t, a, b, false, true, true);
}

// Errors are values and nothing has side effects, so computing both branches is the same as
// computing only the one taken.
FUNCTION double fn_if(Texts texts, double condition, double if_true, double if_false) {
  const double truth = to_logical(texts, condition);
  return is_error(truth) ? truth : content_of(truth) != 0 ? if_true : if_false;
}

FUNCTION double fn_not(Texts texts, double cell) {
  return fn_if(texts, cell, logical(false), logical(true));
}
FUNCTION double fn_iferror(UNUSED Texts texts, double cell, double instead) {
  return is_error(cell) ? instead : cell;
}
FUNCTION bool is_na(double cell) { return bits_of(cell) == bits_of(error(ERROR_NA)); }
FUNCTION double fn_ifna(UNUSED Texts texts, double cell, double instead) {
  return is_na(cell) ? instead : cell;
}
FUNCTION double fn_isna(UNUSED Texts texts, double cell) { return logical(is_na(cell)); }
FUNCTION double fn_islogical(UNUSED Texts texts, double cell) { return logical(is_logical(cell)); }
FUNCTION double fn_isblank(UNUSED Texts texts, double cell) { return logical(is_blank(cell)); }
FUNCTION double fn_iserror(UNUSED Texts texts, double cell) { return logical(is_error(cell)); }
FUNCTION double fn_isnumber(UNUSED Texts texts, double cell) { return logical(is_number(cell)); }
FUNCTION double fn_istext(UNUSED Texts texts, double cell) { return logical(is_text(cell)); }

// These three convert arguments for the functions that need it.
FUNCTION double as_number(Texts texts, double cell) { return to_number(texts, cell); }
FUNCTION double as_flag(Texts texts, double cell) { return fn_if(texts, cell, 1, 0); }
FUNCTION double as_strict_number(Texts texts, double cell) {
  return is_logical(cell) ? error(ERROR_VALUE) : to_number(texts, cell);
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
