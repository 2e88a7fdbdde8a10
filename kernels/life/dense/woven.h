#pragma once

// The layout in which a GPU steps a raster.
//
// A row is a series of groups of 128 columns. Within a group the columns are dealt out to its four
// words in turn, so bit j of word w is column 4 j + w. The neighbours of a word's cells are then
// simply the words beside it, and only the first and the last word need a shift.
//
// Each plane has a frame of ghosts: a group at both ends of a row, and GHOSTS rows above and below.
// Where edges are joined, the GHOSTS cells beyond them are copies, so stepping never has to wrap.

#ifndef KERNEL_DIALECT
#include "backends/dialect/host.h"
namespace quern::life {
#endif

enum { GROUP_WORDS = 4, GHOSTS = 8 };

typedef struct ALIGNED(16) {
  u32 word[GROUP_WORDS];
} Group;

// Both with the ghosts.
FUNCTION u32 row_groups(u32 width) { return (width + 127) / 128 + 2; }
FUNCTION u64 plane_groups(u32 width, u32 height) {
  return (u64)row_groups(width) * (height + 2 * GHOSTS);
}

// The bits of a word that lie within the width.
FUNCTION u32 woven_columns_within(u32 width, u32 group, u32 word) {
  const i32 columns = (i32)width - 128 * ((i32)group - 1) - (i32)word;
  if (group == 0 || columns <= 0) return 0;
  return columns > 124 ? ~0U : (1U << ((columns + 3) / 4)) - 1;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::life
#endif
