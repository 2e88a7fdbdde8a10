#pragma once

// Functions that read a whole range in order, such as a series of cash flows.

#ifndef KERNEL_DIALECT
#include "kernels/formula/functions/annuities.h"
#include "kernels/formula/functions/dates.h"
#include "kernels/formula/functions/statistics.h"
namespace quern::formula {
#endif

FUNCTION Tally tally_strip(int fold, Strip strip) {
  yield_after(filled_count(strip));
  Tally tally = empty_tally();
  for (i64 i = 0; i < filled_count(strip); ++i) {
    tally = merge_tallies(fold, tally, tally_of(fold, item_at(strip, i), 0));
  }
  return tally;
}

COLD_FUNCTION double fn_avedev(Strip values) {
  const Tally sum = tally_strip(FOLD_SUM, values);
  const double mean = fn_total(sum) / sum.count;
  double distance = 0;
  for (i64 i = 0; i < filled_count(values); ++i) {
    if (is_number(item_at(values, i))) distance += fabs(item_at(values, i) - mean);
  }
  return finished(FOLD_SUM, sum, distance / sum.count);
}

COLD_FUNCTION double fn_seriessum(double x, double first_power, double step, Strip coefficients) {
  yield_after(filled_count(coefficients));
  double sum = 0, power = first_power;
  for (i64 i = 0; i < filled_count(coefficients); ++i) {
    const double cell = item_at(coefficients, i);
    if (is_blank(cell)) continue;
    if (!is_number(cell)) return is_error(cell) ? cell : error(ERROR_VALUE);
    sum += cell * checked(op_power(x, power));
    power += step;
  }
  return is_number(sum) ? sum : error(ERROR_NUM);
}

// The worth now of flows whose first is now, and its slope by the rate.
typedef struct {
  double value, slope;
} Worth;

FUNCTION Worth worth_of(double rate, Strip flows) {
  yield_after(filled_count(flows));
  const double discount = 1 / (1 + rate);
  double value = 0, slope = 0;
  for (i64 i = filled_count(flows) - 1; i >= 0; --i) {
    const double flow = item_at(flows, i);
    if (!is_number(flow)) continue;
    slope = slope * discount + value;
    value = value * discount + flow;
  }
  const Worth worth = {value, -slope * discount * discount};
  return worth;
}

FUNCTION bool has_both_signs(Strip flows) {
  return tally_strip(FOLD_MIN, flows).value < 0 && tally_strip(FOLD_MAX, flows).value > 0;
}

COLD_FUNCTION double fn_npv(double rate, Strip flows) {
  return finished(FOLD_MAX, tally_strip(FOLD_MAX, flows),
                  op_divide(worth_of(rate, flows).value, 1 + rate));
}

// What the gains are worth at the end, against what the costs are worth at the start.
COLD_FUNCTION double fn_mirr(Strip flows, double borrowing, double investing) {
  yield_after(filled_count(flows));
  double gains = 0, costs = 0, discount = 1, periods = -1;
  for (i64 i = 0; i < filled_count(flows); ++i) {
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

// The first fault among dated flows, or 0. XIRR passes over blank flows, and XNPV takes only
// numbers.
FUNCTION double fault_in_schedule(Strip flows, Strip dates, bool takes_blanks) {
  if (flows.count != dates.count) return error(ERROR_NUM);
  const i64 count = takes_blanks ? max(filled_count(flows), filled_count(dates)) : flows.count;
  for (i64 i = 0; i < count; ++i) {
    const double flow = item_at(flows, i), date = item_at(dates, i);
    if (is_error(flow) || is_error(date)) return is_error(flow) ? flow : date;
    if (!is_number(flow) && !takes_blanks) return error(ERROR_NUM);
    if (sort_class(flow) != 0 || sort_class(date) != 0) return error(ERROR_VALUE);
    if (takes_blanks && is_blank(date) && (is_blank(flow) || flow == 0)) continue;
    if (!is_date(date) || floor(date) < floor(item_at(dates, 0))) return error(ERROR_NUM);
  }
  return 0;
}

FUNCTION Worth dated_worth(double rate, Strip flows, Strip dates) {
  yield_after(filled_count(flows));
  const double growth = log1p(rate);
  double start = blank();
  Worth worth = {0, 0};
  for (i64 i = 0; i < filled_count(flows); ++i) {
    const double flow = item_at(flows, i), day = floor(item_at(dates, i));
    if (!is_number(start)) start = day;
    if (!is_number(flow) || !is_number(day)) continue;
    const double years = (day - start) / 365, value = flow * exp(-years * growth);
    worth.value += value;
    worth.slope -= years * value / (1 + rate);
  }
  return worth;
}

COLD_FUNCTION double fn_xnpv(double rate, Strip flows, Strip dates) {
  const double fault = fault_in_schedule(flows, dates, false);
  return is_error(fault) ? fault
         : rate <= 0     ? error(ERROR_NUM)
                         : dated_worth(rate, flows, dates).value;
}

// From the guess, and failing that from ever lower rates, whence the usual flows lead to the root.
COLD_FUNCTION double internal_rate(Strip flows, Strip dates, bool is_dated, double guess) {
  if (!has_both_signs(flows)) return error(ERROR_NUM);
  for (i32 attempt = 0; attempt < 8; ++attempt) {
    double rate = attempt == 0 ? guess : 1 / whole_power(3, attempt - 1) - 1;
    for (i32 step = 0; step < MAX_RATE_STEPS && rate < 1e15; ++step) {
      const Worth worth = is_dated ? dated_worth(rate, flows, dates) : worth_of(rate, flows);
      if (!is_number(worth.slope)) break;
      if (improve_rate(&rate, worth.value, worth.slope)) return rate;
    }
  }
  return error(ERROR_NUM);
}

FUNCTION double fn_irr(Strip flows, double guess) {
  if (guess <= -1) return error(ERROR_VALUE);
  return finished(FOLD_MAX, tally_strip(FOLD_MAX, flows),
                  internal_rate(flows, flows, false, guess));
}

FUNCTION double fn_xirr(Strip flows, Strip dates, double guess) {
  const double fault = fault_in_schedule(flows, dates, true);
  return is_error(fault) ? fault
         : guess <= -1   ? error(ERROR_NUM)
                         : internal_rate(flows, dates, true, guess);
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
