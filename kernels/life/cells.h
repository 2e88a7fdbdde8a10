#pragma once

// Boards at rest, the same on every device: rows of 64-bit words, in which bit j of word i is the
// cell in column 64 i + j. A row has an even number of words, and its bits past the width are 0.

#ifndef KERNEL_DIALECT
#include "backends/dialect/host.h"
namespace quern::life {
#endif

FUNCTION u64 row_words(u64 width) { return (width + 127) / 128 * 2; }

// The bits of a row's word that lie within the width.
FUNCTION u64 columns_within(u64 width, u64 word) {
  if (64 * word >= width) return 0;
  return width - 64 * word >= 64 ? ~(u64)0 : ((u64)1 << (width - 64 * word)) - 1;
}

// The finaliser of SplitMix64.
FUNCTION u64 scramble(u64 z) {
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9UL;
  z = (z ^ z >> 27) * 0x94D049BB133111EBUL;
  return z ^ z >> 31;
}

enum { DENSITY_BITS = 16 };

// Word `index` of a random board, whose cells are alive with the chance density / 2^DENSITY_BITS.
// From the lowest digit up, OR with fair coins halves the distance to 1 and AND that to 0.
FUNCTION u64 random_word(u64 seed, u32 density, u64 width, u64 index) {
  u64 cells = density >> DENSITY_BITS ? ~(u64)0 : 0;
  for (u32 digit = 0; digit < DENSITY_BITS; ++digit) {
    if ((density & ((2U << digit) - 1)) == 0) continue;
    const u64 coins =
        scramble(scramble(seed) + (index * DENSITY_BITS + digit + 1) * 0x9E3779B97F4A7C15UL);
    cells = density >> digit & 1 ? cells | coins : cells & coins;
  }
  return cells & columns_within(width, index % row_words(width));
}

// The live cells of some words. The edges are inclusive, and mean nothing while there are none.
typedef struct {
  u64 population;
  u32 left, top, right, bottom;
} Census;

FUNCTION Census empty_census() {
  const Census census = {0, ~0U, ~0U, 0, 0};
  return census;
}

FUNCTION Census merge_censuses(Census a, Census b) {
  const Census census = {a.population + b.population, min(a.left, b.left), min(a.top, b.top),
                         max(a.right, b.right), max(a.bottom, b.bottom)};
  return census;
}

FUNCTION Census census_of_word(u64 cells, u32 word, u32 row) {
  if (cells == 0) return empty_census();
  const Census census = {count_ones_u64(cells), 64 * word + highest_one_u64(cells & (0 - cells)),
                         row, 64 * word + highest_one_u64(cells), row};
  return census;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::life
#endif
