#pragma once

// Aggregates any range of a column in logarithmic time. It compiles as C++ and as kernel source.
//
// An aggregate tree is a segment tree of accumulators. Its lowest level has a node for each FAN_OUT
// rows, the next a node for each FAN_OUT of those, and so on. Items left over at the end of a level
// have no parent. The levels lie end to end in one array, lowest first.

#ifndef KERNEL_DIALECT
#include "kernels/formula/functions/accumulator.h"
namespace quern::formula {
#endif

enum { FAN_OUT = 8 };

// The input of an aggregate: a column x and, if it takes pairs, a column y with matching rows.
typedef struct {
  ColumnView x, y;
  i64 first, end;  // Both are blank outside these rows.
} ColumnPair;

// Row r of `x` goes with row r + `offset` of `y`.
FUNCTION ColumnPair column_pair(ColumnView x, ColumnView y, i64 offset) {
  y.start -= offset;
  const ColumnPair columns = {x, y, min(x.start, y.start) - 1,
                              max(x.start + x.length, y.start + y.length)};
  return columns;
}

FUNCTION Accumulator accumulator_of_row(int aggregate, ColumnPair columns, i64 row) {
  return accumulator_of(aggregate, cell_at(columns.x, row),
                        takes_pairs(aggregate) ? cell_at(columns.y, row) : 0.0);
}

// Node `index` of a level, or the row with that index if `level` is null.
FUNCTION Accumulator tree_node(int aggregate, ColumnPair columns, GLOBAL const double* level,
                               i64 index) {
  return level ? load_accumulator(aggregate, level, index)
               : accumulator_of_row(aggregate, columns, columns.first + index);
}

// Computes node `index` of the level above `level`.
FUNCTION Accumulator merge_children(int aggregate, ColumnPair columns, GLOBAL const double* level,
                                    i64 index) {
  Accumulator accumulator = empty_accumulator();
  for (i64 i = FAN_OUT * index; i < FAN_OUT * (index + 1); ++i) {
    accumulator =
        merge_accumulators(aggregate, accumulator, tree_node(aggregate, columns, level, i));
  }
  return accumulator;
}

// Adds the rows in [top, end) to an accumulator. Without a `tree`, it adds them one by one.
FUNCTION Accumulator accumulate_span(int aggregate, Accumulator accumulator, ColumnPair columns,
                                     GLOBAL const double* tree, i64 top, i64 end) {
  i64 first = max(top, columns.first) - columns.first;
  end = min(end, columns.end) - columns.first;
  Accumulator tail = empty_accumulator();
  GLOBAL const double* level = 0;  // NOLINT(modernize-use-nullptr): OpenCL C has none.
  for (i64 items = (columns.end - columns.first) / FAN_OUT; tree && end - first > FAN_OUT;
       items /= FAN_OUT) {
    for (; first % FAN_OUT != 0; ++first) {
      accumulator =
          merge_accumulators(aggregate, accumulator, tree_node(aggregate, columns, level, first));
    }
    for (; end % FAN_OUT != 0; --end) {
      tail = merge_accumulators(aggregate, tree_node(aggregate, columns, level, end - 1), tail);
    }
    first /= FAN_OUT;
    end /= FAN_OUT;
    level = tree;
    tree += items * words_of(aggregate);
  }
  for (; first < end; ++first) {
    accumulator =
        merge_accumulators(aggregate, accumulator, tree_node(aggregate, columns, level, first));
  }
  return merge_accumulators(aggregate, accumulator, tail);
}

// The same for the rows between two, both included and in either order.
FUNCTION Accumulator accumulate_rows(int aggregate, Accumulator accumulator, ColumnPair columns,
                                     GLOBAL const double* tree, i64 one_end, i64 other_end) {
  return accumulate_span(aggregate, accumulator, columns, tree, min(one_end, other_end),
                         max(one_end, other_end) + 1);
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
