#pragma once

// Tallies of long ranges. A pyramid holds the tally of each eight rows, then of each eight of
// those, and so on, so any range takes a few merges for each level. Its levels lie end to end, each
// with an entry for every whole FAN_OUT items of the one below.

#ifndef KERNEL_DIALECT
#include "kernels/formula/functions/tally.h"
namespace quern::formula {
#endif

enum { FAN_OUT = 8 };

// What a fold reads: a column, and for pairs another that has been moved to lie beside it.
typedef struct {
  ColumnView x, y;
  i64 first, end;  // Both are blank outside these rows.
} Terms;

// Row r of `x` goes with row r + `offset` of `y`.
FUNCTION Terms paired_terms(ColumnView x, ColumnView y, i64 offset) {
  y.start -= offset;
  const Terms terms = {x, y, min(x.start, y.start) - 1,
                       max(x.start + x.length, y.start + y.length)};
  return terms;
}

FUNCTION Tally tally_row(int fold, Terms terms, i64 row) {
  return tally_of(fold, cell_at(terms.x, row), takes_pairs(fold) ? cell_at(terms.y, row) : 0.0);
}

// Item `index` of a level of the pyramid, or of the rows below it.
FUNCTION Tally tally_at(int fold, Terms terms, GLOBAL const double* level, i64 index) {
  return level ? load_tally(fold, level, index) : tally_row(fold, terms, terms.first + index);
}

// Entry `index` of the level above `level`.
FUNCTION Tally tally_above(int fold, Terms terms, GLOBAL const double* level, i64 index) {
  Tally tally = empty_tally();
  for (i64 i = FAN_OUT * index; i < FAN_OUT * (index + 1); ++i) {
    tally = merge_tallies(fold, tally, tally_at(fold, terms, level, i));
  }
  return tally;
}

// Adds the rows from `top` up to `end`. `pyramid` may be null.
FUNCTION Tally tally_span(int fold, Tally tally, Terms terms, GLOBAL const double* pyramid, i64 top,
                          i64 end) {
  i64 first = max(top, terms.first) - terms.first;
  end = min(end, terms.end) - terms.first;
  Tally tail = empty_tally();
  GLOBAL const double* level = 0;  // NOLINT(modernize-use-nullptr): OpenCL C has none.
  for (i64 items = (terms.end - terms.first) / FAN_OUT; pyramid && end - first > FAN_OUT;
       items /= FAN_OUT) {
    for (; first % FAN_OUT != 0; ++first) {
      tally = merge_tallies(fold, tally, tally_at(fold, terms, level, first));
    }
    for (; end % FAN_OUT != 0; --end) {
      tail = merge_tallies(fold, tally_at(fold, terms, level, end - 1), tail);
    }
    first /= FAN_OUT;
    end /= FAN_OUT;
    level = pyramid;
    pyramid += items * words_of(fold);
  }
  for (; first < end; ++first) {
    tally = merge_tallies(fold, tally, tally_at(fold, terms, level, first));
  }
  return merge_tallies(fold, tally, tail);
}

// The same for the rows between two, both included and in either order.
FUNCTION Tally tally_rows(int fold, Tally tally, Terms terms, GLOBAL const double* pyramid,
                          i64 one_end, i64 other_end) {
  return tally_span(fold, tally, terms, pyramid, min(one_end, other_end),
                    max(one_end, other_end) + 1);
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
