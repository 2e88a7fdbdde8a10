#pragma once

// The financial functions for loans and savings with equal payments, such as PMT and RATE. Money
// paid out is negative, and `due` is not 0 if payments come at the start of their periods.

#ifndef KERNEL_DIALECT
#include "kernels/formula/functions/rounding.h"
namespace quern::formula {
#endif

// (1 + rate)^periods - 1, which keeps its digits when the rate is tiny.
FUNCTION double compound_growth(double rate, double periods) {
  return rate > -1 ? expm1(periods * log1p(rate)) : pow(1 + rate, periods) - 1;
}

// The future value of a payment of 1 in each period.
FUNCTION double annuity_value(double rate, double periods, double due) {
  return rate == 0 ? periods : compound_growth(rate, periods) / rate * (due != 0 ? 1 + rate : 1.0);
}

FUNCTION double fn_fv(double rate, double periods, double payment, double present, double due) {
  if (rate == -1 && periods < 0) return error(ERROR_DIV0);
  return -present * pow(1 + rate, periods) - payment * annuity_value(rate, periods, due);
}

FUNCTION double fn_pv(double rate, double periods, double payment, double future, double due) {
  return op_divide(-future - payment * annuity_value(rate, periods, due), pow(1 + rate, periods));
}

FUNCTION double fn_pmt(double rate, double periods, double present, double future, double due) {
  if (rate <= -1) return error(ERROR_NUM);
  return present / annuity_value(rate, -periods, due) - future / annuity_value(rate, periods, due);
}

// What is owed after `paid` payments. It discounts the remaining ones, since compounding the past
// ones loses digits in long loans.
FUNCTION double balance_after(double rate, double paid, double periods, double payment,
                              double future, double due) {
  const double owed = fn_pv(rate, periods - paid, payment, future, due);
  return due != 0 && paid > 0 ? owed / (1 + rate) : owed;
}

FUNCTION double fn_ipmt(double rate, double period, double periods, double present, double future,
                        double due) {
  if (period < 1 || period >= periods + 1) return error(ERROR_NUM);
  if (due != 0 && period == 1) return 0;
  const double payment = fn_pmt(rate, periods, present, future, due);
  return -rate * balance_after(rate, period - 1, periods, payment, future, due);
}

FUNCTION double fn_ppmt(double rate, double period, double periods, double present, double future,
                        double due) {
  return fn_pmt(rate, periods, present, future, due) -
         fn_ipmt(rate, period, periods, present, future, due);
}

FUNCTION double fn_cumprinc(double rate, double periods, double present, double first, double last,
                            double due) {
  if (rate <= 0 || present <= 0 || first < 1 || last < first || last > periods ||
      (due != 0 && due != 1)) {
    return error(ERROR_NUM);
  }
  const double payment = fn_pmt(rate, periods, present, 0, due);
  return balance_after(rate, floor(last), periods, payment, 0, due) -
         balance_after(rate, ceil(first) - 1, periods, payment, 0, due);
}

FUNCTION double fn_cumipmt(double rate, double periods, double present, double first, double last,
                           double due) {
  return fn_pmt(rate, periods, present, 0, due) * (floor(last) - ceil(first) + 1) -
         fn_cumprinc(rate, periods, present, first, last, due);
}

FUNCTION double fn_ispmt(double rate, double period, double periods, double present) {
  return op_divide(present * rate * (period - periods), periods);
}

FUNCTION double fn_nper(double rate, double payment, double present, double future, double due) {
  if (rate == 0) return -(present + future) / payment;
  const double perpetuity = payment * (due != 0 ? 1 + rate : 1.0) / rate;
  return log1p(-(future + present) / (perpetuity + present)) / log1p(rate);
}

// Takes one step of Newton's method for a rate, which stays above -1. Returns whether it has
// converged.
FUNCTION bool newton_step(double* rate, double value, double slope) {
  const double step = value == 0 ? 0.0 : value / slope;
  const bool has_converged = fabs(step) <= 1e-11 * fmin(1 + *rate, fmax(fabs(*rate), 0.01)) ||
                             (*rate > 1 && fabs(step) <= 1e-11 * *rate);
  *rate = *rate - step > -1 ? *rate - step : (*rate - 1) / 2;
  return has_converged;
}

enum { MAX_RATE_STEPS = 200 };

COLD_FUNCTION double fn_rate(double periods, double payment, double present, double future,
                             double due, double guess) {
  if (periods <= 0) return error(ERROR_NUM);
  if (guess <= -1) return error(ERROR_VALUE);
  double rate = guess;
  for (i32 step = 0; step < MAX_RATE_STEPS; ++step) {
    const double growth_slope = periods * pow(1 + rate, periods - 1);
    const double plain = annuity_value(rate, periods, 0);
    const double plain_slope =
        fabs(rate) < 1e-9 ? periods * (periods - 1) / 2 : (growth_slope - plain) / rate;
    const double slope = present * growth_slope +
                         payment * (due != 0 ? plain + plain_slope * (1 + rate) : plain_slope);
    if (newton_step(&rate, future - fn_fv(rate, periods, payment, present, due), slope)) {
      return rate > -1 + 1e-12 ? rate : error(ERROR_NUM);
    }
  }
  return error(ERROR_NUM);
}

FUNCTION double fn_effect(double rate, double periods) {
  return rate <= 0 || periods < 1 ? error(ERROR_NUM)
                                  : compound_growth(rate / floor(periods), floor(periods));
}

FUNCTION double fn_nominal(double rate, double periods) {
  return rate <= 0 || periods < 1 ? error(ERROR_NUM)
                                  : floor(periods) * compound_growth(rate, 1 / floor(periods));
}

FUNCTION double fn_rri(double periods, double present, double future) {
  return periods <= 0 ? error(ERROR_NUM) : expm1(log(future / present) / periods);
}

FUNCTION double fn_pduration(double rate, double present, double future) {
  return rate <= 0 || present <= 0 ? error(ERROR_NUM) : log(future / present) / log1p(rate);
}

// Converts between a decimal price and one such as 1.02, which means 1 and 2/16 if `parts` is 16.
FUNCTION double rescale_fraction(double price, double parts, bool to_decimal) {
  if (parts < 1) return error(parts < 0 ? ERROR_NUM : ERROR_DIV0);
  double room = 1;
  while (room < floor(parts)) room *= 10;
  const double scale = to_decimal ? room / floor(parts) : floor(parts) / room;
  return trunc(price) + (price - trunc(price)) * scale;
}

FUNCTION double fn_dollarde(double price, double parts) {
  return rescale_fraction(price, parts, true);
}
FUNCTION double fn_dollarfr(double price, double parts) {
  return rescale_fraction(price, parts, false);
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
