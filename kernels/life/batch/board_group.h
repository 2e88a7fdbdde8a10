#pragma once

// The layout and the cycle detection of a board group: 32 boards that are stepped together.
// Compiles both as C++ and as kernel source.
//
// The boards are bit-sliced: bit i of every word belongs to board i, and a word holds the same cell
// of each. A cell's neighbours are then whole words, so nothing is shifted, and every size and
// topology costs the same.
//
// A bit plane holds the grid row by row inside a one-cell border of ghost cells, followed by spare
// words of which the last is always 0. A group has three copies of its planes: the even generation,
// the odd generation and a reference generation.
//
// Cycles are found by Brent's algorithm: each generation is compared with the reference, which is
// replaced at growing intervals. A board that equals the reference has settled into a cycle. It is
// frozen once it reaches the phase that it would have at the last generation, and the group stops
// when all its boards are frozen. The final reference copy is the result.

#ifndef KERNEL_DIALECT
#include "kernels/life/board/cells.h"
namespace quern::life {
#endif

enum { GROUP_BOARDS = 32, REFERENCE_COPY = 2, COPIES = 3 };

// The parameters of a wave, which is a set of groups that run on the device at once.
typedef struct {
  u64 generations;
  u32 max_period, alternates;
  u32 width, height, planes, plane_words;
  u32 boards;
  // The size of the initial rasters or soups, and where their top-left cell goes in the grid.
  u32 start_width, start_height, start_left, start_top;
  u32 are_soups, density;
  u64 first_seed;
} Wave;

// A ghost cell: before each generation, the word at `to` is copied from the word at `from`.
typedef struct {
  u32 to, from;
} Ghost;

// The progress of one group, initially all zeros. `settled` and `frozen` have a bit for each board.
typedef struct {
  u64 generation, reference;
  u64 next_freeze;
  u64 freezes_at[GROUP_BOARDS];
  u32 settled, frozen;
  u32 is_finished;
  u32 periods[GROUP_BOARDS];
  u32 populations[GROUP_BOARDS];
} GroupState;

// The index of the first word of one of a group's three copies.
FUNCTION u64 copy_offset(Wave wave, u64 group, u32 copy) {
  return (group * COPIES + copy) * wave.planes * wave.plane_words;
}

// The words in one board's initial raster.
FUNCTION u32 start_words(Wave wave) {
  return wave.planes * wave.start_height * row_words(wave.start_width);
}

// Transposes word number `word` of the 32 initial rasters into up to 64 bit-sliced cells.
FUNCTION void seed_cells(Wave wave, u64 group, u32 word, GLOBAL const u64* rasters,
                         GLOBAL u32* cells) {
  const u32 words = row_words(wave.start_width);
  const u32 left = word % words * 64, y = word / words % wave.start_height;
  const u32 plane = word / words / wave.start_height;
  if (wave.are_soups && plane > 0) return;
  u64 rows[GROUP_BOARDS];
  for (u32 lane = 0; lane < GROUP_BOARDS; ++lane) {
    const u64 board = group * GROUP_BOARDS + lane;
    if (board >= wave.boards) {
      rows[lane] = 0;
    } else if (wave.are_soups) {
      rows[lane] = random_word(wave.first_seed + board, wave.density, wave.start_width, word);
    } else {
      rows[lane] = rasters[board * start_words(wave) + word];
    }
  }
  const u32 first = plane * wave.plane_words + (wave.start_top + y + 1) * (wave.width + 2) +
                    wave.start_left + left + 1;
  for (u32 x = 0; x < 64 && left + x < wave.start_width; ++x) {
    u32 cell = 0;
    for (u32 lane = 0; lane < GROUP_BOARDS; ++lane) cell |= (u32)(rows[lane] >> x & 1) << lane;
    cells[copy_offset(wave, group, 0) + first + x] = cell;
    cells[copy_offset(wave, group, REFERENCE_COPY) + first + x] = cell;
  }
}

// Records one more generation, in which the boards in the mask `differing` did not equal the
// reference. If `reference == generation` afterwards, the caller must copy the cells to the
// reference copy.
FUNCTION void record_generation(Wave wave, GLOBAL GroupState* state, u32 differing) {
  const u64 now = ++state->generation, distance = now - state->reference, end = wave.generations;
  const u32 settling = wave.alternates && distance % 2 == 1 ? 0 : ~differing & ~state->settled;
  if (settling != 0 || now == state->next_freeze) {
    state->settled |= settling;
    state->next_freeze = ~(u64)0;
    for (u32 lane = 0; lane < GROUP_BOARDS; ++lane) {
      if (settling >> lane & 1) {
        state->periods[lane] = distance <= wave.max_period ? (u32)distance : 0;
        state->freezes_at[lane] = now <= end ? now + (end - now) % distance : 0;
      }
      const u64 freezes_at = state->freezes_at[lane];
      if (freezes_at == now) state->frozen |= 1U << lane;
      if (freezes_at > now) state->next_freeze = min(state->next_freeze, freezes_at);
    }
  }
  const bool are_all_frozen = state->frozen == ~0U;
  if (now <= end && (now == end || are_all_frozen || distance >= 16 + state->reference / 4)) {
    state->reference = now;
  }
  state->is_finished =
      are_all_frozen || (now >= end && (state->settled == ~0U || now - end >= wave.max_period));
}

FUNCTION u32 population_of(Wave wave, u64 group, u32 lane, GLOBAL const u32* cells) {
  GLOBAL const u32* result = cells + copy_offset(wave, group, REFERENCE_COPY);
  u32 population = 0;
  for (u32 y = 1; y <= wave.height; ++y) {
    for (u32 x = 1; x <= wave.width; ++x) {
      u32 cell = 0;
      for (u32 plane = 0; plane < wave.planes; ++plane) {
        cell |= result[plane * wave.plane_words + y * (wave.width + 2) + x];
      }
      population += cell >> lane & 1;
    }
  }
  return population;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::life
#endif
