#pragma once

// Aggregates over ranges, for kernels and the host alike.
//
// A Tally sums up some cells, or pairs of cells, and two tallies merge. Nothing is ever subtracted,
// so a huge value or an error spoils only the ranges that it is in.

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
  COUNTING_ALL = 1 << 10,

  FOLD_FILLED = 1 | COUNTS_ONLY,
  FOLD_NUMBERS = 2 | COUNTS_ONLY,
  FOLD_VISIBLE = 3 | COUNTS_ONLY,  // Cells that are neither blank nor empty text.
  FOLD_ROWS = 4 | COUNTS_ONLY,
  FOLD_TRUTHS = 5,  // Counts those that are true, for AND, OR and XOR.
  FOLD_MIN = 6,
  FOLD_MAX = 7,
  FOLD_PRODUCT = 8 | MULTIPLIES,
  FOLD_GROWTH = 9 | MULTIPLIES,  // Of 1 + x.
  FOLD_SUM = 10 | COMPENSATED_SUM,
  FOLD_SQUARES = 11 | COMPENSATED_SUM,
  FOLD_LOGS = 12 | COMPENSATED_SUM,
  FOLD_INVERSES = 13 | COMPENSATED_SUM,
  FOLD_DOT = 14 | COMPENSATED_SUM | TAKES_PAIRS,            // x y
  FOLD_SQUARES_APART = 15 | COMPENSATED_SUM | TAKES_PAIRS,  // x^2 - y^2
  FOLD_SQUARES_ADDED = 16 | COMPENSATED_SUM | TAKES_PAIRS,  // x^2 + y^2
  FOLD_DISTANCES = 17 | COMPENSATED_SUM | TAKES_PAIRS,      // (x - y)^2
  FOLD_SPREAD = 18 | HAS_MOMENTS,
  FOLD_SHAPE = 19 | HAS_MOMENTS,               // Up to the fourth, for SKEW and KURT.
  FOLD_GAPS = 20 | HAS_MOMENTS | TAKES_PAIRS,  // Of x - y.
  FOLD_JOINT = 21 | HAS_MOMENTS | TAKES_PAIRS,
};

// A mean is `value + correction`, where `value` is one of the numbers. So the distance between two
// means is exact even when both are far from 0.
typedef struct {
  double count;
  double first_error;  // 0 if there is none.
  double value;        // Meaningless while the count is 0.
  double correction;   // For a sum, what rounding took from it.
  double xx;           // Sums of powers of the distance from the mean.
  double xxx, xxxx;    // For FOLD_JOINT, those of xy and yy.
  double y_value, y_correction;
} Tally;

FUNCTION bool has_property(int fold, int flag) { return (fold & flag) != 0; }
FUNCTION bool takes_pairs(int fold) { return has_property(fold, TAKES_PAIRS); }
FUNCTION int base_of(int fold) { return fold & ~COUNTING_ALL; }

// How many of a tally's fields a fold uses, and so stores.
FUNCTION int words_of(int fold) {
  fold = base_of(fold);
  if (!has_property(fold, HAS_MOMENTS)) return has_property(fold, COMPENSATED_SUM) ? 4 : 3;
  return fold == FOLD_JOINT ? 9 : fold == FOLD_SHAPE ? 7 : 5;
}

// Macros, since OpenCL needs a function for each kind of memory.
#define FOR_EACH_WORD(fold, act, words, stride, tally)                    \
  act((words)[0], (tally).count);                                         \
  act((words)[stride], (tally).first_error);                              \
  act((words)[2 * (stride)], (tally).value);                              \
  if (words_of(fold) > 3) act((words)[3 * (stride)], (tally).correction); \
  if (words_of(fold) > 4) act((words)[4 * (stride)], (tally).xx);         \
  if (words_of(fold) > 5) act((words)[5 * (stride)], (tally).xxx);        \
  if (words_of(fold) > 6) act((words)[6 * (stride)], (tally).xxxx);       \
  if (words_of(fold) > 7) act((words)[7 * (stride)], (tally).y_value);    \
  if (words_of(fold) > 8) act((words)[8 * (stride)], (tally).y_correction)
#define STORE_WORD(word, field) (word) = (field)
#define LOAD_WORD(word, field) (field) = (word)

FUNCTION Tally empty_tally() {
  const Tally tally = {0, 0, 0, 0, 0, 0, 0, 0, 0};
  return tally;
}

FUNCTION Tally load_tally(int fold, GLOBAL const double* tallies, i64 index) {
  const i64 stride = 1;
  Tally tally = empty_tally();
  FOR_EACH_WORD(fold, LOAD_WORD, tallies + index * words_of(fold), stride, tally);
  return tally;
}

FUNCTION void store_tally(int fold, GLOBAL double* tallies, i64 index, Tally tally) {
  const i64 stride = 1;
  FOR_EACH_WORD(fold, STORE_WORD, tallies + index * words_of(fold), stride, tally);
}

// Chan's and Pebay's updates. Neither tally is empty.
FUNCTION Tally merge_moments(int fold, Tally a, Tally b) {
  const double b_share = b.count / (a.count + b.count), a_share = 1 - b_share;
  const double gap = (b.value - a.value) + (b.correction - a.correction);
  const double weight = a.count * b_share, spread = gap * gap * weight;
  Tally merged = a;
  merged.correction += gap * b_share;
  merged.xx += b.xx + spread;
  if (fold == FOLD_SHAPE) {
    merged.xxx +=
        b.xxx + gap * (spread * (a_share - b_share) + 3 * (a_share * b.xx - b_share * a.xx));
    merged.xxxx += b.xxxx + gap * gap * spread * (1 - 3 * a_share * b_share) +
                   6 * gap * gap * (a_share * a_share * b.xx + b_share * b_share * a.xx) +
                   4 * gap * (a_share * b.xxx - b_share * a.xxx);
  } else if (fold == FOLD_JOINT) {
    const double y_gap = (b.y_value - a.y_value) + (b.y_correction - a.y_correction);
    merged.y_correction += y_gap * b_share;
    merged.xxx += b.xxx + gap * y_gap * weight;
    merged.xxxx += b.xxxx + y_gap * y_gap * weight;
  }
  return merged;
}

// Counts are never negative, so their top bits show whether they are 0.
FUNCTION bool is_empty(Tally tally) { return bits_of(tally.count) >> 32 == 0; }

FUNCTION Tally merge_tallies(int fold, Tally a, Tally b) {
  fold = base_of(fold);
  Tally merged = a;
  if (has_property(fold, HAS_MOMENTS)) {
    merged = is_empty(a) ? b : is_empty(b) ? a : merge_moments(fold, a, b);
  } else if (has_property(fold, COMPENSATED_SUM)) {
    merged.value = a.value + b.value;
    const double b_part = merged.value - a.value;  // Knuth's error-free sum.
    merged.correction =
        (a.value - (merged.value - b_part)) + (b.value - b_part) + (a.correction + b.correction);
  } else if (fold == FOLD_MIN || fold == FOLD_MAX) {
    const double extreme =
        (fold == FOLD_MIN ? b.value < a.value : b.value > a.value) ? b.value : a.value;
    merged.value = is_empty(a) ? b.value : is_empty(b) ? a.value : extreme;
  } else {
    const bool multiplies = has_property(fold, MULTIPLIES) && !is_empty(a) && !is_empty(b);
    merged.value = multiplies ? a.value * b.value : a.value + b.value;
  }
  merged.count = a.count + b.count;
  merged.first_error = is_error(a.first_error) ? a.first_error : b.first_error;
  return merged;
}

// What a number, or a pair of them, brings to a fold.
FUNCTION double term_of(int fold, double x, double y) {
  switch (fold) {
    case FOLD_TRUTHS:
      return x != 0 ? 1.0 : 0.0;
    case FOLD_GROWTH:
      return 1 + x;
    case FOLD_SQUARES:
      return x * x;
    case FOLD_LOGS:
      return log(x);
    case FOLD_INVERSES:
      return 1 / x;
    case FOLD_DOT:
      return x * y;
    case FOLD_SQUARES_APART:
      return x * x - y * y;
    case FOLD_SQUARES_ADDED:
      return x * x + y * y;
    case FOLD_DISTANCES:
      return (x - y) * (x - y);
    case FOLD_GAPS:
      return x - y;
    default:
      return x;
  }
}

// A cell of a range, where most folds pass over all but numbers and errors. `y` is its partner, if
// the fold takes pairs.
FUNCTION Tally tally_of(int fold, double x, double y) {
  Tally tally = empty_tally();
  if (has_property(fold, COUNTS_ONLY)) {
    const bool is_hidden =
        is_blank(x) || (fold == FOLD_VISIBLE && is_text(x) && content_of(x) == 0);
    tally.count =
        fold == FOLD_ROWS || (fold == FOLD_NUMBERS ? is_number(x) : !is_hidden) ? 1.0 : 0.0;
    return tally;
  }
  if (has_property(fold, COUNTING_ALL) && is_text(x)) x = 0;
  if ((has_property(fold, COUNTING_ALL) || fold == FOLD_TRUTHS) && is_logical(x)) x = content_of(x);
  if (!takes_pairs(fold)) y = 0;
  if ((fold == FOLD_LOGS || fold == FOLD_INVERSES) && x <= 0) x = error(ERROR_NUM);
  if (is_number(x) && is_number(y)) {
    tally.count = 1;
    tally.value = term_of(fold, x, y);
    tally.y_value = y;
  } else {
    tally.first_error = is_error(x) ? x : is_error(y) ? y : 0.0;
  }
  return tally;
}

// An argument that is not a reference is converted instead. AND and its kin pass over "".
FUNCTION Tally tally_argument(int fold, Tally tally, Texts texts, double cell) {
  if (fold == FOLD_TRUTHS) {
    if (!is_text(cell) || content_of(cell) != 0) cell = to_logical(texts, cell);
  } else {
    cell = to_number(texts, cell);
  }
  return merge_tallies(fold, tally, tally_of(fold, cell, 0));
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
