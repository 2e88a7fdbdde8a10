#pragma once

// The memory layout of a raster, and the functions on it that the CPU and the GPU share. Compiles
// both as C++ and as kernel source.
//
// A raster is a series of bit planes, each a series of rows of 64-bit words. Bit j of word i is the
// cell in column 64 i + j. A row has an even number of words, and its bits past the width are 0.

#ifndef KERNEL_DIALECT
#include "backends/dialect/host.h"
namespace quern::life {
#endif

FUNCTION u64 row_words(u64 width) { return (width + 127) / 128 * 2; }

// A mask of the bits of a row's word number `word` that lie within the width.
FUNCTION u64 columns_within(u64 width, u64 word) {
  if (64 * word >= width) return 0;
  return width - 64 * word >= 64 ? ~(u64)0 : ((u64)1 << (width - 64 * word)) - 1;
}

typedef struct {
  GLOBAL const u64* words;
  u32 width, height, planes;
} RasterView;

// The 64 cells from (x, y) on. Those outside the raster are 0.
FUNCTION u64 word_at(RasterView raster, u32 plane, i64 x, i64 y) {
  if (y < 0 || y >= raster.height || x <= -64 || x >= raster.width) return 0;
  const i64 words = row_words(raster.width);
  GLOBAL const u64* row = raster.words + ((i64)plane * raster.height + y) * words;
  if (x < 0) return row[0] << -x;
  const u64 next = x % 64 != 0 && x / 64 + 1 < words ? row[x / 64 + 1] << (64 - x % 64) : 0;
  return row[x / 64] >> (x % 64) | next;
}

// Which of the 64 cells from (x, y) on are not dead.
FUNCTION u64 occupied_at(RasterView raster, i64 x, i64 y) {
  u64 cells = 0;
  for (u32 plane = 0; plane < raster.planes; ++plane) cells |= word_at(raster, plane, x, y);
  return cells;
}

// The population of the square of side 2^scale at (left, top). At scale 0 it is the cell's state
// bits (BitsOfState) instead, so that a picture can shade by state.
FUNCTION u64 square_value(RasterView raster, i64 left, i64 top, u32 scale) {
  u64 value = 0;
  if (scale == 0) {
    for (u32 plane = 0; plane < raster.planes; ++plane) {
      value |= (word_at(raster, plane, left, top) & 1) << plane;
    }
    return value;
  }
  const i64 right = min(left + ((i64)1 << scale), (i64)raster.width);
  const i64 bottom = min(top + ((i64)1 << scale), (i64)raster.height);
  for (i64 y = max(top, (i64)0); y < bottom; ++y) {
    for (i64 x = max(left, (i64)0); x < right; x += 64) {
      value += count_ones_u64(occupied_at(raster, x, y) & columns_within(right - x, 0));
    }
  }
  return value;
}

// The finaliser of SplitMix64.
FUNCTION u64 mix64(u64 z) {
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9UL;
  z = (z ^ z >> 27) * 0x94D049BB133111EBUL;
  return z ^ z >> 31;
}

enum { DENSITY_BITS = 16 };

// Word `index` of a soup, whose cells are alive with probability density / 2^DENSITY_BITS. The
// binary digits of the density are taken from the lowest up: ORing with random bits turns a
// probability p into (1 + p) / 2, and ANDing turns it into p / 2.
FUNCTION u64 random_word(u64 seed, u32 density, u64 width, u64 index) {
  u64 cells = density >> DENSITY_BITS ? ~(u64)0 : 0;
  for (u32 digit = 0; digit < DENSITY_BITS; ++digit) {
    if ((density & ((2U << digit) - 1)) == 0) continue;
    const u64 random_bits =
        mix64(mix64(seed) + (index * DENSITY_BITS + digit + 1) * 0x9E3779B97F4A7C15UL);
    cells = density >> digit & 1 ? cells | random_bits : cells & random_bits;
  }
  return cells & columns_within(width, index % row_words(width));
}

// The population and bounding box of some cells. The edges are inclusive, and undefined if the
// population is 0.
typedef struct {
  u64 population;
  u32 left, top, right, bottom;
} CellStats;

FUNCTION CellStats empty_stats() {
  const CellStats stats = {0, ~0U, ~0U, 0, 0};
  return stats;
}

FUNCTION CellStats merge_stats(CellStats a, CellStats b) {
  const CellStats stats = {a.population + b.population, min(a.left, b.left), min(a.top, b.top),
                           max(a.right, b.right), max(a.bottom, b.bottom)};
  return stats;
}

// `cells` holds the 64 cells from (x, y) on.
FUNCTION CellStats stats_of_cells(u64 cells, u32 x, u32 y) {
  if (cells == 0) return empty_stats();
  const CellStats stats = {count_ones_u64(cells), x + highest_one_u64(cells & (0 - cells)), y,
                           x + highest_one_u64(cells), y};
  return stats;
}

FUNCTION CellStats stats_of_word(RasterView raster, u32 word, u32 row) {
  u64 cells = 0;
  for (u32 plane = 0; plane < raster.planes; ++plane) {
    cells |= raster.words[((u64)plane * raster.height + row) * row_words(raster.width) + word];
  }
  return stats_of_cells(cells, 64 * word, row);
}

#ifndef KERNEL_DIALECT
}  // namespace quern::life
#endif
