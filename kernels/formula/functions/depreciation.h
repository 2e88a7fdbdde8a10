#pragma once

// The depreciation functions, for an asset that falls from `cost` to `salvage` over `life` periods.

#ifndef KERNEL_DIALECT
#include "kernels/formula/functions/dates.h"
namespace quern::formula {
#endif

enum { MAX_STEPPED_PERIODS = 100000 };

FUNCTION double fn_sln(double cost, double salvage, double life) {
  return op_divide(cost - salvage, life);
}

FUNCTION double fn_syd(double cost, double salvage, double life, double period) {
  if (salvage < 0 || period <= 0 || period > life) return error(ERROR_NUM);
  return (cost - salvage) * (life - period + 1) * 2 / (life * (life + 1));
}

// The first year has only `months` months, and an extra year at the end has the rest.
FUNCTION double fn_db(double cost, double salvage, double life, double period, double months) {
  months = floor(months);
  if (cost < 0 || salvage < 0 || life <= 0 || period <= 0 || months < 1 || months > 12 ||
      period > (months == 12 ? life : life + 1)) {
    return error(ERROR_NUM);
  }
  if (cost == 0) return 0;
  const double rate = fn_round(1 - pow(salvage / cost, 1 / life), 3);
  const double first = cost * rate * months / 12;
  if (period < 2) return first;
  const double whole = (cost - first) * pow(1 - rate, floor(period) - 2) * rate;
  return floor(period) > life ? whole * (12 - months) / 12 : whole;
}

FUNCTION double fn_ddb(double cost, double salvage, double life, double period, double factor) {
  if (cost < 0 || salvage < 0 || factor <= 0 || period <= 0 || period > life)
    return error(ERROR_NUM);
  const double kept = fmax(0.0, 1 - factor / life);
  const double before = cost * pow(kept, fmax(0.0, period - 1));
  return fmax(0.0, before - fmax(salvage, before * kept));
}

// Declining balance, which switches to straight-line depreciation once that is larger. If it may
// switch, Excel aligns whole periods with `start`, after a short first one.
COLD_FUNCTION double fn_vdb(double cost, double salvage, double life, double start, double end,
                            double factor, double never_switches) {
  if (start < 0 || end < start || end > life || cost < 0 || salvage > cost || factor <= 0 ||
      end > (double)MAX_STEPPED_PERIODS) {
    return error(ERROR_NUM);
  }
  const double offset = never_switches == 0 ? start - floor(start) : 0.0;
  double book_value = cost, total = 0;
  for (i32 period = offset > 0 ? -1 : 0; period + offset < end; ++period) {
    yield_after(1);
    const double from = fmax(0.0, period + offset), to = period + 1 + offset;
    double loss = fmin(book_value * factor / life, book_value - salvage);
    if (never_switches == 0) loss = fmax(loss, (book_value - salvage) / (life - from));
    total += loss * fmax(0.0, fmin(end, to) - fmax(start, from));
    book_value -= period < 0 ? loss * offset : loss;
  }
  return total;
}

// Validates the arguments of AMORLINC and AMORDEGRC, which count the period of purchase as 0.
FUNCTION bool is_french_asset(double cost, double bought, double first_end, double salvage,
                              double period, double rate, double basis) {
  return cost > 0 && is_date(bought) && is_date(first_end) && bought <= first_end && salvage >= 0 &&
         salvage <= cost && period >= 0 && rate > 0 && is_basis(basis) &&
         (i32)basis != BASIS_ACTUAL_360;
}

FUNCTION double fn_amorlinc(double cost, double bought, double first_end, double salvage,
                            double period, double rate, double basis) {
  if (!is_french_asset(cost, bought, first_end, salvage, period, rate, basis))
    return error(ERROR_NUM);
  const double first = fmin(cost - salvage, cost * rate * fn_yearfrac(bought, first_end, basis));
  if (period < 1) return first;
  return fmax(0.0, fmin(cost * rate, cost - salvage - first - (floor(period) - 1) * cost * rate));
}

COLD_FUNCTION double fn_amordegrc(double cost, double bought, double first_end, double salvage,
                                  double period, double rate, double basis) {
  const double life = 1 / rate;
  if (!is_french_asset(cost, bought, first_end, salvage, period, rate, basis) || life < 3 ||
      (life > 4 && life < 5) || period > (double)MAX_STEPPED_PERIODS) {
    return error(ERROR_NUM);
  }
  rate *= life < 5 ? 1.5 : life <= 6 ? 2.0 : 2.5;
  double loss = round(cost * rate * fn_yearfrac(bought, first_end, basis));
  for (i32 i = 1; i <= period; ++i) {
    yield_after(1);
    cost -= loss;
    // The last two periods share what is left.
    const double left = ceil(life) - i;
    loss = cost < salvage || left < 1 ? 0.0 : round(left <= 2 ? cost / left : cost * rate);
  }
  return loss;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
