#pragma once

// A bundle is 32 boards that are stepped as one: a word holds the same cell of each. Neighbours are
// then whole words, so any size and any topology cost the same, and nothing is shifted.
//
// A plane is the grid in a ring of ghosts, row by row, and some words to spare of which the last is
// always 0. A bundle has three copies of its planes: the even and the odd generation, and a
// landmark. Every generation is compared with the landmark, which moves on at growing intervals, as
// in Brent's way to find a cycle. A board that repeats is frozen as soon as it is in the phase that
// it would end in, and a bundle stops when all are. The last landmark is the result.

#ifndef KERNEL_DIALECT
#include "kernels/life/board/cells.h"
namespace quern::life {
#endif

enum { BUNDLE_BOARDS = 32, LANDMARK_COPY = 2, COPIES = 3 };

// What the bundles that run together have in common.
typedef struct {
  u64 generations;
  u32 max_period, alternates;
  u32 width, height, planes, plane_words;
  u32 boards;
  // They start from rasters of this size, or else from soups, with their corners here.
  u32 start_width, start_height, start_left, start_top;
  u32 are_soups, density;
  u64 first_seed;
} Wave;

// The ghost at `to` copies the word at `from`.
typedef struct {
  u32 to, from;
} Ghost;

// A bundle's progress, which starts as zeros. Masks have a bit for each board.
typedef struct {
  u64 generation, landmark;
  u64 next_freeze;
  u64 freezes_at[BUNDLE_BOARDS];
  u32 settled, frozen;
  u32 is_finished;
  u32 periods[BUNDLE_BOARDS];
  u32 populations[BUNDLE_BOARDS];
} Watch;

FUNCTION u64 copy_offset(Wave wave, u64 bundle, u32 copy) {
  return (bundle * COPIES + copy) * wave.planes * wave.plane_words;
}

FUNCTION u32 start_words(Wave wave) {
  return wave.planes * wave.start_height * row_words(wave.start_width);
}

// Turns one word of the starting rasters of a bundle's boards into up to 64 of its cells.
FUNCTION void seed_cells(Wave wave, u64 bundle, u32 word, GLOBAL const u64* rasters,
                         GLOBAL u32* cells) {
  const u32 words = row_words(wave.start_width);
  const u32 left = word % words * 64, y = word / words % wave.start_height;
  const u32 plane = word / words / wave.start_height;
  if (wave.are_soups && plane > 0) return;
  u64 rows[BUNDLE_BOARDS];
  for (u32 lane = 0; lane < BUNDLE_BOARDS; ++lane) {
    const u64 board = bundle * BUNDLE_BOARDS + lane;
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
    for (u32 lane = 0; lane < BUNDLE_BOARDS; ++lane) cell |= (u32)(rows[lane] >> x & 1) << lane;
    cells[copy_offset(wave, bundle, 0) + first + x] = cell;
    cells[copy_offset(wave, bundle, LANDMARK_COPY) + first + x] = cell;
  }
}

// Moves on by a generation, in which the `differing` boards were unlike the landmark. If the
// landmark is then this generation, the caller copies the cells.
FUNCTION void note_generation(Wave wave, GLOBAL Watch* watch, u32 differing) {
  const u64 now = ++watch->generation, distance = now - watch->landmark, end = wave.generations;
  const u32 settling = wave.alternates && distance % 2 == 1 ? 0 : ~differing & ~watch->settled;
  if (settling != 0 || now == watch->next_freeze) {
    watch->settled |= settling;
    watch->next_freeze = ~(u64)0;
    for (u32 lane = 0; lane < BUNDLE_BOARDS; ++lane) {
      if (settling >> lane & 1) {
        watch->periods[lane] = distance <= wave.max_period ? (u32)distance : 0;
        watch->freezes_at[lane] = now <= end ? now + (end - now) % distance : 0;
      }
      const u64 freezes_at = watch->freezes_at[lane];
      if (freezes_at == now) watch->frozen |= 1U << lane;
      if (freezes_at > now) watch->next_freeze = min(watch->next_freeze, freezes_at);
    }
  }
  const bool are_all_frozen = watch->frozen == ~0U;
  if (now <= end && (now == end || are_all_frozen || distance >= 16 + watch->landmark / 4)) {
    watch->landmark = now;
  }
  watch->is_finished =
      are_all_frozen || (now >= end && (watch->settled == ~0U || now - end >= wave.max_period));
}

FUNCTION u32 population_of(Wave wave, u64 bundle, u32 lane, GLOBAL const u32* cells) {
  GLOBAL const u32* result = cells + copy_offset(wave, bundle, LANDMARK_COPY);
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
