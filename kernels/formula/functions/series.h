#pragma once

// The functions that read a whole range in order, such as NPV and IRR of a series of cash flows.

#ifndef KERNEL_DIALECT
#include "kernels/formula/functions/annuities.h"
#include "kernels/formula/functions/dates.h"
#include "kernels/formula/functions/statistics.h"
namespace quern::formula {
#endif

FUNCTION Accumulator accumulate_range(int aggregate, ColumnRange range) {
  yield_after(used_count(range));
  Accumulator accumulator = empty_accumulator();
  for (i64 i = 0; i < used_count(range); ++i) {
    accumulator =
        merge_accumulators(aggregate, accumulator, accumulator_of(aggregate, item_at(range, i), 0));
  }
  return accumulator;
}

COLD_FUNCTION double fn_avedev(ColumnRange values) {
  const Accumulator sum = accumulate_range(AGG_SUM, values);
  const double mean = fn_total(sum) / sum.count;
  double distance = 0;
  for (i64 i = 0; i < used_count(values); ++i) {
    if (is_number(item_at(values, i))) distance += fabs(item_at(values, i) - mean);
  }
  return final_result(AGG_SUM, sum, distance / sum.count);
}

COLD_FUNCTION double fn_seriessum(double x, double first_power, double step,
                                  ColumnRange coefficients) {
  yield_after(used_count(coefficients));
  double sum = 0, power = first_power;
  for (i64 i = 0; i < used_count(coefficients); ++i) {
    const double cell = item_at(coefficients, i);
    if (is_blank(cell)) continue;
    if (!is_number(cell)) return is_error(cell) ? cell : error(ERROR_VALUE);
    sum += cell * checked(op_power(x, power));
    power += step;
  }
  return is_number(sum) ? sum : error(ERROR_NUM);
}

// The present value of cash flows at the time of the first, and its derivative by the rate.
typedef struct {
  double value, slope;
} PresentValue;

FUNCTION PresentValue present_value(double rate, ColumnRange flows) {
  yield_after(used_count(flows));
  const double discount = 1 / (1 + rate);
  double value = 0, slope = 0;
  for (i64 i = used_count(flows) - 1; i >= 0; --i) {
    const double flow = item_at(flows, i);
    if (!is_number(flow)) continue;
    slope = slope * discount + value;
    value = value * discount + flow;
  }
  const PresentValue npv = {value, -slope * discount * discount};
  return npv;
}

FUNCTION bool has_both_signs(ColumnRange flows) {
  return accumulate_range(AGG_MIN, flows).value < 0 && accumulate_range(AGG_MAX, flows).value > 0;
}

COLD_FUNCTION double fn_npv(double rate, ColumnRange flows) {
  return final_result(AGG_MAX, accumulate_range(AGG_MAX, flows),
                      op_divide(present_value(rate, flows).value, 1 + rate));
}

// Compares the future value of the gains with the present value of the costs.
COLD_FUNCTION double fn_mirr(ColumnRange flows, double borrowing, double investing) {
  yield_after(used_count(flows));
  double gains = 0, costs = 0, discount = 1, periods = -1;
  for (i64 i = 0; i < used_count(flows); ++i) {
    const double flow = item_at(flows, i);
    if (is_error(flow)) return flow;
    if (!is_number(flow)) continue;
    gains = gains * (1 + investing) + fmax(flow, 0.0);
    if (flow < 0) costs -= flow * discount;
    discount /= 1 + borrowing;
    periods += 1;
  }
  return costs == 0 || periods < 1 ? error(ERROR_DIV0) : pow(gains / costs, 1 / periods) - 1;
}

// The error that invalid flows or dates give, or 0. XIRR skips blank flows, and XNPV takes only
// numbers.
FUNCTION double first_error_in_schedule(ColumnRange flows, ColumnRange dates, bool takes_blanks) {
  if (flows.count != dates.count) return error(ERROR_NUM);
  const i64 count = takes_blanks ? max(used_count(flows), used_count(dates)) : flows.count;
  for (i64 i = 0; i < count; ++i) {
    const double flow = item_at(flows, i), date = item_at(dates, i);
    if (is_error(flow) || is_error(date)) return is_error(flow) ? flow : date;
    if (!is_number(flow) && !takes_blanks) return error(ERROR_NUM);
    if (type_order(flow) != 0 || type_order(date) != 0) return error(ERROR_VALUE);
    if (takes_blanks && is_blank(date) && (is_blank(flow) || flow == 0)) continue;
    if (!is_date(date) || floor(date) < floor(item_at(dates, 0))) return error(ERROR_NUM);
  }
  return 0;
}

FUNCTION PresentValue dated_present_value(double rate, ColumnRange flows, ColumnRange dates) {
  yield_after(used_count(flows));
  const double growth = log1p(rate);
  double start = blank();
  PresentValue npv = {0, 0};
  for (i64 i = 0; i < used_count(flows); ++i) {
    const double flow = item_at(flows, i), day = floor(item_at(dates, i));
    if (!is_number(start)) start = day;
    if (!is_number(flow) || !is_number(day)) continue;
    const double years = (day - start) / 365, value = flow * exp(-years * growth);
    npv.value += value;
    npv.slope -= years * value / (1 + rate);
  }
  return npv;
}

COLD_FUNCTION double fn_xnpv(double rate, ColumnRange flows, ColumnRange dates) {
  const double first_error = first_error_in_schedule(flows, dates, false);
  return is_error(first_error) ? first_error
         : rate <= 0           ? error(ERROR_NUM)
                               : dated_present_value(rate, flows, dates).value;
}

// Newton's method from the guess. If that fails it restarts from 0 and then from rates ever closer
// to -1, since for ordinary cash flows it converges from below the root.
COLD_FUNCTION double internal_rate(ColumnRange flows, ColumnRange dates, bool is_dated,
                                   double guess) {
  if (!has_both_signs(flows)) return error(ERROR_NUM);
  for (i32 attempt = 0; attempt < 8; ++attempt) {
    double rate = attempt == 0 ? guess : 1 / whole_power(3, attempt - 1) - 1;
    for (i32 step = 0; step < MAX_RATE_STEPS && rate < 1e15; ++step) {
      const PresentValue npv =
          is_dated ? dated_present_value(rate, flows, dates) : present_value(rate, flows);
      if (!is_number(npv.slope)) break;
      if (newton_step(&rate, npv.value, npv.slope)) return rate;
    }
  }
  return error(ERROR_NUM);
}

FUNCTION double fn_irr(ColumnRange flows, double guess) {
  if (guess <= -1) return error(ERROR_VALUE);
  return final_result(AGG_MAX, accumulate_range(AGG_MAX, flows),
                      internal_rate(flows, flows, false, guess));
}

FUNCTION double fn_xirr(ColumnRange flows, ColumnRange dates, double guess) {
  const double first_error = first_error_in_schedule(flows, dates, true);
  return is_error(first_error) ? first_error
         : guess <= -1         ? error(ERROR_NUM)
                               : internal_rate(flows, dates, true, guess);
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
