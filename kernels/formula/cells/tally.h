#pragma once

// Aggregates over ranges, for kernels and the host alike.
//
// A Tally sums up some cells, and two tallies merge. A column's pyramid holds the tally of each
// eight cells, then of each eight of those, and so on, so any range takes a few merges for each
// level. Nothing is ever subtracted, so a huge value or an error spoils only the ranges it is in.

#ifndef KERNEL_DIALECT
#include "kernels/formula/cells/operators.h"
namespace quern::formula {
#endif

enum { FOLD_SUM, FOLD_SQUARES, FOLD_PRODUCT, FOLD_MIN, FOLD_MAX, FOLD_TRUTHS, FOLD_FILLED };
enum { FAN_OUT = 8 };

typedef struct ALIGNED(16) {
  double value;       // Meaningless while the count is 0.
  double correction;  // What rounding took from a sum.
  double count;
  double first_error;  // 0 if there is none.
} Tally;

FUNCTION Tally empty_tally() {
  const Tally tally = {0, 0, 0, 0};
  return tally;
}

FUNCTION Tally merge_tallies(int fold, Tally a, Tally b) {
  Tally merged = {a.value + b.value, 0, a.count + b.count,
                  is_error(a.first_error) ? a.first_error : b.first_error};
  if (fold == FOLD_SUM || fold == FOLD_SQUARES) {
    const double b_part = merged.value - a.value;  // Knuth's error-free sum.
    merged.correction =
        (a.value - (merged.value - b_part)) + (b.value - b_part) + (a.correction + b.correction);
  } else if (a.count > 0 && b.count > 0) {
    if (fold == FOLD_PRODUCT) merged.value = a.value * b.value;
    if (fold == FOLD_MIN) merged.value = fmin(a.value, b.value);
    if (fold == FOLD_MAX) merged.value = fmax(a.value, b.value);
  }
  return merged;
}

// A cell of a range, where most folds pass over all but numbers and errors.
FUNCTION Tally tally_of(int fold, double cell) {
  Tally tally = empty_tally();
  if (fold == FOLD_FILLED) {
    tally.count = !is_blank(cell);
  } else if (is_error(cell)) {
    tally.first_error = cell;
  } else if (fold == FOLD_TRUTHS) {
    tally.count = is_number(cell) || is_logical(cell);
    tally.value = tally.count > 0 ? content_of(to_logical(cell)) : 0;
  } else if (is_number(cell)) {
    tally.value = fold == FOLD_SQUARES ? cell * cell : cell;
    tally.count = 1;
  }
  return tally;
}

// An argument that is not a reference is converted instead.
FUNCTION Tally tally_argument(int fold, Tally tally, Texts texts, double cell) {
  return merge_tallies(
      fold, tally, tally_of(fold, fold == FOLD_TRUTHS ? to_logical(cell) : to_number(texts, cell)));
}

// Item `index` of a level of the pyramid, or of the cells below it.
FUNCTION Tally tally_at(int fold, GLOBAL const double* cells, GLOBAL const Tally* level,
                        i64 index) {
  return level ? level[index] : tally_of(fold, cells[index]);
}

// Entry `index` of the level above `level`.
FUNCTION Tally tally_above(int fold, GLOBAL const double* cells, GLOBAL const Tally* level,
                           i64 index) {
  Tally tally = empty_tally();
  for (i64 i = FAN_OUT * index; i < FAN_OUT * (index + 1); ++i) {
    tally = merge_tallies(fold, tally, tally_at(fold, cells, level, i));
  }
  return tally;
}

// Adds the rows between two indices, both included and in either order. `pyramid` may be null. Its
// levels lie end to end, each with an entry for every whole FAN_OUT items of the one below.
FUNCTION Tally tally_rows(int fold, Tally tally, ColumnView column, GLOBAL const Tally* pyramid,
                          i64 one_end, i64 other_end) {
  i64 first = min(one_end, other_end), end = min(max(one_end, other_end) + 1, column.length);
  if (first < 0) {
    tally = merge_tallies(fold, tally, tally_of(fold, column.header));
    first = 0;
  }
  Tally tail = empty_tally();
  GLOBAL const Tally* level = 0;  // NOLINT(modernize-use-nullptr): OpenCL C has none.
  for (i64 items = column.length / FAN_OUT; pyramid && end - first > FAN_OUT; items /= FAN_OUT) {
    for (; first % FAN_OUT != 0; ++first) {
      tally = merge_tallies(fold, tally, tally_at(fold, column.cells, level, first));
    }
    for (; end % FAN_OUT != 0; --end) {
      tail = merge_tallies(fold, tally_at(fold, column.cells, level, end - 1), tail);
    }
    first /= FAN_OUT;
    end /= FAN_OUT;
    level = pyramid;
    pyramid += items;
  }
  for (; first < end; ++first) {
    tally = merge_tallies(fold, tally, tally_at(fold, column.cells, level, first));
  }
  return merge_tallies(fold, tally, tail);
}

FUNCTION double unless_error(Tally tally, double result) {
  return is_error(tally.first_error) ? tally.first_error : result;
}

FUNCTION double fn_total(Tally tally) {
  return unless_error(tally, checked(tally.value + tally.correction));
}
FUNCTION double fn_count(Tally tally) { return tally.count; }

FUNCTION double fn_average(Tally tally) {
  return unless_error(tally, checked(op_divide(tally.value + tally.correction, tally.count)));
}

FUNCTION double verdict(Tally truths, bool truth) {
  return unless_error(truths, truths.count == 0 ? error(ERROR_VALUE) : logical(truth));
}

FUNCTION double fn_and(Tally truths) { return verdict(truths, truths.value == truths.count); }
FUNCTION double fn_or(Tally truths) { return verdict(truths, truths.value > 0); }
FUNCTION double fn_xor(Tally truths) { return verdict(truths, (u64)truths.value % 2 == 1); }

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
