#pragma once

// The three sieves that remove numbers before any is walked, and the types that a verification
// passes to and from a device. Compiles both as C++ and as kernel source.
//
// A window is up to PROGRESSION_LENGTH * 2^depth consecutive numbers. Those that share a residue
// mod 2^depth form an arithmetic progression, and take the same first `depth` steps.
//
// 1. The residue sieve: the table of classes lists only residues that survive those steps.
//
// 2. The mod-9 sieve, with merge rules only: numbers that are 2, 4, 5 or 8 mod 9 lie on the
// trajectory of a smaller number.
//
// 3. The look-ahead sieve: after those steps a progression's values are 3^odd_steps apart. A
// look-ahead vector has a bit for each multiple of that spacing, which is set if the value survives
// some more steps. So the bits of a progression are adjacent, and are read 32 at a time.

#ifndef KERNEL_DIALECT
#include "kernels/collatz/tables/classes.h"
namespace quern::collatz {
#endif

enum {
  PROGRESSION_BITS = 10,
  PROGRESSION_LENGTH = 1 << PROGRESSION_BITS,
  PROGRESSION_WORDS = PROGRESSION_LENGTH / 32
};

// The sizes of one set of sieve tables.
typedef struct {
  u32 depth;
  u32 lookahead_steps;   // A vector has 2^lookahead_steps bits.
  u32 fewest_odd_steps;  // Classes with this many odd steps use the first vector, and so on.
  // Classes with more odd steps than these cover are too high to be worth sieving.
  u32 lookahead_vectors;
  u32 merges;
  // The sieves remove only numbers that stay at or below this height.
  i32 ceiling;
} SieveShape;

// Computes word `index` of the look-ahead vectors, which are stored end to end.
FUNCTION u32 lookahead_word(SieveShape shape, u32 index) {
  const u32 odd_steps = shape.fewest_odd_steps + (index >> (shape.lookahead_steps - 5));
  const i32 height = height_after(shape.depth, odd_steps);
  u32 spacing = 1;
  for (u32 i = 0; i < odd_steps; ++i) spacing *= 3;
  u32 survivors = 0;
  for (u32 bit = 0; bit < 32; ++bit) {
    u64 x = (u32)((32 * index + bit) * spacing);
    const PathSummary walk = take_steps(&x, shape.lookahead_steps, shape.merges);
    if (height > walk.drop || height + walk.rise > shape.ceiling) survivors |= 1U << bit;
  }
  return survivors;
}

// Everything that filtering one window needs besides the tables.
typedef struct {
  SieveShape shape;
  Origin origin;
  u64 length;
  u32 start_mod_9;
  // A walk that exceeds neither this height nor this many steps cannot change the result.
  i32 safe_height, safe_steps;
  // Every walk of more steps than this must be passed to bound_number.
  i32 max_unmeasured_steps;
} Window;

// The numbers of one residue class that lie in a window.
typedef struct {
  u32 offset;  // Of its first number from the window's start.
  u32 carry;   // That number's quotient by 2^depth, minus that of the window's start: 0 or 1.
  u32 length;
  u32 first_mod_9;
  u32 first_bit;  // The first number's bit in its look-ahead vector.
  u32 vector;     // The index of that vector, or one too large if the class has none.
} Progression;

FUNCTION Progression progression_of(GLOBAL const Window* window, ResidueClass entry) {
  const u32 depth = window->shape.depth, mask = (1U << depth) - 1;
  Progression progression;
  progression.offset = (entry.residue - (u32)window->origin.low) & mask;
  progression.carry = entry.residue < ((u32)window->origin.low & mask);
  progression.length = (u32)((window->length + mask - progression.offset) >> depth);
  progression.first_mod_9 = (window->start_mod_9 + progression.offset) % 9;
  progression.first_bit = (u32)(window->origin.low >> depth) + progression.carry + entry.phase;
  progression.vector = entry.odd_steps - window->shape.fewest_odd_steps;
  return progression;
}

// The look-ahead bits of 32 numbers of a progression, from number 32 * word on.
FUNCTION u32 lookahead_bits(GLOBAL const u32* vectors, SieveShape shape, u32 vector, u32 first_bit,
                            u32 word) {
  if (vector >= shape.lookahead_vectors) return ~0U;
  const u32 word_bits = shape.lookahead_steps - 5, mask = (1U << word_bits) - 1;
  const u32 base = vector << word_bits, at = first_bit / 32 + word;
  return funnel_right(vectors[base + (at & mask)], vectors[base + ((at + 1) & mask)], first_bit);
}

// A mask of which of those 32 numbers are within the progression's length.
FUNCTION u32 length_bits(u32 length, u32 word) {
  if (length >= 32 * word + 32) return ~0U;
  return length <= 32 * word ? 0 : (1U << (length % 32)) - 1;
}

// How many numbers of a progression pass the mod-9 sieve. `mask` is the first word of its pattern,
// which has period 9.
FUNCTION u32 count_past_mod_9(u32 length, u32 mask) {
  return length / 9 * count_ones(mask & 511) + count_ones(mask & ((1U << (length % 9)) - 1));
}

// How many numbers passed the residue, mod-9 and look-ahead sieves, and the long walks among them
// that the device could bound.
typedef struct {
  u64 past_residue, past_mod_9, candidates;
  u64 long_walks, long_walk_sum;
} FilterStats;

// A number that may be a record or undecided, with the bounds of its walk.
typedef struct {
  u64 offset;  // From the window's start.
  i32 height, steps;
} Suspect;

FUNCTION Suspect bound_number(GLOBAL const Window* window, u32 progression_offset, u32 place,
                              GLOBAL const Jump* jumps, i32 jump_steps) {
  const u64 offset = progression_offset + ((u64)place << window->shape.depth);
  const u64 low = window->origin.low + offset;
  const WalkBounds bounds = bound_walk(low, window->origin.high + (low < offset), jumps, jump_steps,
                                       window->shape.merges);
  const Suspect suspect = {offset, bounds.height, bounds.steps};
  return suspect;
}

FUNCTION bool needs_exact_walk(GLOBAL const Window* window, Suspect suspect) {
  return suspect.height > window->safe_height || suspect.steps > window->safe_steps;
}

FUNCTION bool is_long(Suspect suspect) {
  return suspect.steps > LONG_WALK && suspect.steps != UNBOUNDED;
}

// A GPU's counters for one launch: the statistics, the work queue's head, and its outputs' lengths.
typedef struct {
  FilterStats stats;
  u32 next_class, deferred, suspects;
} FilterCounters;

#ifndef KERNEL_DIALECT
}  // namespace quern::collatz
#endif
