#pragma once

// The running state of aggregates such as SUM and STDEV. It compiles as C++ and as kernel source.
//
// An Accumulator summarises some cells, or pairs of cells, and any two can be merged. Nothing is
// ever subtracted, so a huge value or an error affects only the ranges that hold it.

#ifndef KERNEL_DIALECT
#include "kernels/formula/functions/operators.h"
namespace quern::formula {
#endif

// An aggregate is a serial number, with a flag for each property that it has.
enum {
  COUNTS_ONLY = 1 << 5,      // It needs no values, and errors do not affect it.
  MULTIPLIES = 1 << 6,       // It multiplies its terms.
  COMPENSATED_SUM = 1 << 7,  // It adds its terms, and keeps the rounding error.
  HAS_MOMENTS = 1 << 8,      // It keeps a mean, and moments about it.
  TAKES_PAIRS = 1 << 9,      // It reads two ranges, x and y.
  // A function may add this to its aggregate, as AVERAGEA does. Then text counts as 0, and a
  // logical as 0 or 1.
  INCLUDES_ALL_TYPES = 1 << 10,

  AGG_COUNT_NONBLANK = 1 | COUNTS_ONLY,
  AGG_COUNT_NUMBERS = 2 | COUNTS_ONLY,
  AGG_COUNT_VISIBLE = 3 | COUNTS_ONLY,  // Cells that are neither blank nor empty text.
  AGG_COUNT_ROWS = 4 | COUNTS_ONLY,
  AGG_LOGICALS = 5,  // Counts those that are true, for AND, OR and XOR.
  AGG_MIN = 6,
  AGG_MAX = 7,
  AGG_PRODUCT = 8 | MULTIPLIES,
  AGG_GROWTH = 9 | MULTIPLIES,  // Of 1 + x.
  AGG_SUM = 10 | COMPENSATED_SUM,
  AGG_SUM_SQUARES = 11 | COMPENSATED_SUM,
  AGG_SUM_LOGS = 12 | COMPENSATED_SUM,
  AGG_SUM_INVERSES = 13 | COMPENSATED_SUM,
  AGG_DOT = 14 | COMPENSATED_SUM | TAKES_PAIRS,       // x y
  AGG_SUMX2MY2 = 15 | COMPENSATED_SUM | TAKES_PAIRS,  // x^2 - y^2
  AGG_SUMX2PY2 = 16 | COMPENSATED_SUM | TAKES_PAIRS,  // x^2 + y^2
  AGG_SUMXMY2 = 17 | COMPENSATED_SUM | TAKES_PAIRS,   // (x - y)^2
  AGG_VARIANCE = 18 | HAS_MOMENTS,
  AGG_HIGHER_MOMENTS = 19 | HAS_MOMENTS,             // Up to the fourth, for SKEW and KURT.
  AGG_DIFFERENCES = 20 | HAS_MOMENTS | TAKES_PAIRS,  // Of x - y.
  AGG_COVARIANCE = 21 | HAS_MOMENTS | TAKES_PAIRS,
};

// With moments, the mean is `value + correction`, where `value` is one of the numbers. That keeps
// the difference between two means accurate even when both are far from 0.
typedef struct {
  double count;
  double first_error;  // 0 if there is none.
  double value;        // Meaningless while the count is 0.
  double correction;   // For a sum, the rounding error that has been lost from `value`.
  double xx;         // These three sum the second to fourth powers of the deviations from the mean.
  double xxx, xxxx;  // AGG_COVARIANCE keeps the sums of xy and yy here instead.
  double y_value, y_correction;
} Accumulator;

FUNCTION bool has_property(int aggregate, int flag) { return (aggregate & flag) != 0; }
FUNCTION bool takes_pairs(int aggregate) { return has_property(aggregate, TAKES_PAIRS); }
FUNCTION int base_aggregate(int aggregate) { return aggregate & ~INCLUDES_ALL_TYPES; }

// How many leading fields of an Accumulator an aggregate uses. Only those are stored.
FUNCTION int words_of(int aggregate) {
  aggregate = base_aggregate(aggregate);
  if (!has_property(aggregate, HAS_MOMENTS))
    return has_property(aggregate, COMPENSATED_SUM) ? 4 : 3;
  return aggregate == AGG_COVARIANCE ? 9 : aggregate == AGG_HIGHER_MOMENTS ? 7 : 5;
}

// Loads or stores the used fields. It is a macro because an OpenCL function cannot take pointers to
// both global and shared memory.
#define FOR_EACH_WORD(aggregate, act, words, stride, accumulator)                    \
  act((words)[0], (accumulator).count);                                              \
  act((words)[stride], (accumulator).first_error);                                   \
  act((words)[2 * (stride)], (accumulator).value);                                   \
  if (words_of(aggregate) > 3) act((words)[3 * (stride)], (accumulator).correction); \
  if (words_of(aggregate) > 4) act((words)[4 * (stride)], (accumulator).xx);         \
  if (words_of(aggregate) > 5) act((words)[5 * (stride)], (accumulator).xxx);        \
  if (words_of(aggregate) > 6) act((words)[6 * (stride)], (accumulator).xxxx);       \
  if (words_of(aggregate) > 7) act((words)[7 * (stride)], (accumulator).y_value);    \
  if (words_of(aggregate) > 8) act((words)[8 * (stride)], (accumulator).y_correction)
#define STORE_WORD(word, field) (word) = (field)
#define LOAD_WORD(word, field) (field) = (word)

FUNCTION Accumulator empty_accumulator() {
  const Accumulator accumulator = {0, 0, 0, 0, 0, 0, 0, 0, 0};
  return accumulator;
}

FUNCTION Accumulator load_accumulator(int aggregate, GLOBAL const double* accumulators, i64 index) {
  const i64 stride = 1;
  Accumulator accumulator = empty_accumulator();
  FOR_EACH_WORD(aggregate, LOAD_WORD, accumulators + index * words_of(aggregate), stride,
                accumulator);
  return accumulator;
}

FUNCTION void store_accumulator(int aggregate, GLOBAL double* accumulators, i64 index,
                                Accumulator accumulator) {
  const i64 stride = 1;
  FOR_EACH_WORD(aggregate, STORE_WORD, accumulators + index * words_of(aggregate), stride,
                accumulator);
}

// Merges means and moments by the formulas of Chan and Pebay. Neither accumulator may be empty.
FUNCTION Accumulator merge_moments(int aggregate, Accumulator a, Accumulator b) {
  const double b_share = b.count / (a.count + b.count), a_share = 1 - b_share;
  const double gap = (b.value - a.value) + (b.correction - a.correction);
  const double weight = a.count * b_share, spread = gap * gap * weight;
  Accumulator merged = a;
  merged.correction += gap * b_share;
  merged.xx += b.xx + spread;
  if (aggregate == AGG_HIGHER_MOMENTS) {
    merged.xxx +=
        b.xxx + gap * (spread * (a_share - b_share) + 3 * (a_share * b.xx - b_share * a.xx));
    merged.xxxx += b.xxxx + gap * gap * spread * (1 - 3 * a_share * b_share) +
                   6 * gap * gap * (a_share * a_share * b.xx + b_share * b_share * a.xx) +
                   4 * gap * (a_share * b.xxx - b_share * a.xxx);
  } else if (aggregate == AGG_COVARIANCE) {
    const double y_gap = (b.y_value - a.y_value) + (b.y_correction - a.y_correction);
    merged.y_correction += y_gap * b_share;
    merged.xxx += b.xxx + gap * y_gap * weight;
    merged.xxxx += b.xxxx + y_gap * y_gap * weight;
  }
  return merged;
}

// Counts are never negative, so their top bits show whether they are 0.
FUNCTION bool is_empty(Accumulator accumulator) { return bits_of(accumulator.count) >> 32 == 0; }

FUNCTION Accumulator merge_accumulators(int aggregate, Accumulator a, Accumulator b) {
  aggregate = base_aggregate(aggregate);
  Accumulator merged = a;
  if (has_property(aggregate, HAS_MOMENTS)) {
    merged = is_empty(a) ? b : is_empty(b) ? a : merge_moments(aggregate, a, b);
  } else if (has_property(aggregate, COMPENSATED_SUM)) {
    merged.value = a.value + b.value;
    const double b_part = merged.value - a.value;  // Knuth's error-free sum.
    merged.correction =
        (a.value - (merged.value - b_part)) + (b.value - b_part) + (a.correction + b.correction);
  } else if (aggregate == AGG_MIN || aggregate == AGG_MAX) {
    const double extreme =
        (aggregate == AGG_MIN ? b.value < a.value : b.value > a.value) ? b.value : a.value;
    merged.value = is_empty(a) ? b.value : is_empty(b) ? a.value : extreme;
  } else {
    const bool multiplies = has_property(aggregate, MULTIPLIES) && !is_empty(a) && !is_empty(b);
    merged.value = multiplies ? a.value * b.value : a.value + b.value;
  }
  merged.count = a.count + b.count;
  merged.first_error = is_error(a.first_error) ? a.first_error : b.first_error;
  return merged;
}

// The term that a number, or a pair of them, contributes to an aggregate.
FUNCTION double term_of(int aggregate, double x, double y) {
  switch (aggregate) {
    case AGG_LOGICALS:
      return x != 0 ? 1.0 : 0.0;
    case AGG_GROWTH:
      return 1 + x;
    case AGG_SUM_SQUARES:
      return x * x;
    case AGG_SUM_LOGS:
      return log(x);
    case AGG_SUM_INVERSES:
      return 1 / x;
    case AGG_DOT:
      return x * y;
    case AGG_SUMX2MY2:
      return x * x - y * y;
    case AGG_SUMX2PY2:
      return x * x + y * y;
    case AGG_SUMXMY2:
      return (x - y) * (x - y);
    case AGG_DIFFERENCES:
      return x - y;
    default:
      return x;
  }
}

// The accumulator for one cell of a range, or one pair. Most aggregates skip all but numbers and
// errors. `y` matters only if the aggregate takes pairs.
FUNCTION Accumulator accumulator_of(int aggregate, double x, double y) {
  Accumulator accumulator = empty_accumulator();
  if (has_property(aggregate, COUNTS_ONLY)) {
    const bool is_hidden =
        is_blank(x) || (aggregate == AGG_COUNT_VISIBLE && is_text(x) && payload_of(x) == 0);
    accumulator.count =
        aggregate == AGG_COUNT_ROWS || (aggregate == AGG_COUNT_NUMBERS ? is_number(x) : !is_hidden)
            ? 1.0
            : 0.0;
    return accumulator;
  }
  if (has_property(aggregate, INCLUDES_ALL_TYPES) && is_text(x)) x = 0;
  if ((has_property(aggregate, INCLUDES_ALL_TYPES) || aggregate == AGG_LOGICALS) && is_logical(x))
    x = payload_of(x);
  if (!takes_pairs(aggregate)) y = 0;
  if ((aggregate == AGG_SUM_LOGS || aggregate == AGG_SUM_INVERSES) && x <= 0) x = error(ERROR_NUM);
  if (is_number(x) && is_number(y)) {
    accumulator.count = 1;
    accumulator.value = term_of(aggregate, x, y);
    accumulator.y_value = y;
  } else {
    accumulator.first_error = is_error(x) ? x : is_error(y) ? y : 0.0;
  }
  return accumulator;
}

// Adds an argument that is a value rather than a reference. Such a value is converted, not skipped,
// except that AND, OR and XOR skip the empty text.
FUNCTION Accumulator accumulate_argument(int aggregate, Accumulator accumulator, Texts texts,
                                         double cell) {
  if (aggregate == AGG_LOGICALS) {
    if (!is_text(cell) || payload_of(cell) != 0) cell = to_logical(texts, cell);
  } else {
    cell = to_number(texts, cell);
  }
  return merge_accumulators(aggregate, accumulator, accumulator_of(aggregate, cell, 0));
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
