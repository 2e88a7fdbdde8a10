#pragma once

// The layout in which a GPU steps a raster. Compiles both as C++ and as kernel source.
//
// A row is a series of groups of 128 columns. A group's columns are interleaved over its four
// words: bit j of word w is column 4 j + w. The left and right neighbours of a word's cells are
// then simply the adjacent words, and only the first and the last word need a shift.
//
// Each plane has a border of ghost cells: one group at each end of a row, and GHOST_WIDTH rows
// above and below. Beyond a joined edge, the first GHOST_WIDTH cells are copies of those across it,
// so stepping never has to wrap.

#ifndef KERNEL_DIALECT
#include "backends/dialect/host.h"
namespace quern::life {
#endif

enum { GROUP_WORDS = 4, GHOST_WIDTH = 8 };

typedef struct ALIGNED(16) {
  u32 word[GROUP_WORDS];
} ColumnGroup;

// Both counts include the ghost cells.
FUNCTION u32 row_groups(u32 width) { return (width + 127) / 128 + 2; }
FUNCTION u64 plane_groups(u32 width, u32 height) {
  return (u64)row_groups(width) * (height + 2 * GHOST_WIDTH);
}

// The bits of a word that lie within the width.
FUNCTION u32 interleaved_columns_within(u32 width, u32 group, u32 word) {
  const i32 columns = (i32)width - 128 * ((i32)group - 1) - (i32)word;
  if (group == 0 || columns <= 0) return 0;
  return columns > 124 ? ~0U : (1U << ((columns + 3) / 4)) - 1;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::life
#endif
