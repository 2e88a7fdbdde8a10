#pragma once

// The three sieves that come before any number is walked, as every device sees them.
//
// A window is up to LINE_LENGTH * 2^depth consecutive numbers. Those that share a residue mod
// 2^depth form a line, and take the same first `depth` steps.
//
//  1. Only the residues that survive those steps are listed, as classes.
//  2. A line's values after them are evenly spaced, 3^odd_steps apart. A look-ahead vector has a
//     bit for every multiple of that spacing, set if it survives some more steps, so a line's bits
//     lie side by side.
//  3. With merge rules, numbers that are 2, 4, 5 or 8 mod 9 follow a smaller number.

#ifndef KERNEL_DIALECT
#include "kernels/collatz/tables/classes.h"
namespace quern::collatz {
#endif

enum { LINE_BITS = 10, LINE_LENGTH = 1 << LINE_BITS, LINE_WORDS = LINE_LENGTH / 32 };

typedef struct {
  u32 depth;
  u32 lookahead_steps;    // A vector has 2^lookahead_steps bits.
  u32 fewest_odd_steps;   // The classes with this many use the first vector, and so on.
  u32 lookahead_vectors;  // Classes beyond them are too high to be worth sieving.
  u32 merges;
  // The sieves remove only numbers that stay at or below this height.
  i32 ceiling;
} SieveShape;

// Word `index` of the look-ahead vectors, which lie end to end.
FUNCTION u32 lookahead_word(SieveShape shape, u32 index) {
  const u32 odd_steps = shape.fewest_odd_steps + (index >> (shape.lookahead_steps - 5));
  const i32 height = height_after(shape.depth, odd_steps);
  u32 spacing = 1;
  for (u32 i = 0; i < odd_steps; ++i) spacing *= 3;
  u32 survivors = 0;
  for (u32 bit = 0; bit < 32; ++bit) {
    u64 x = (u32)((32 * index + bit) * spacing);
    const Excursion walk = follow(&x, shape.lookahead_steps, shape.merges);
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
  // A number whose walk passes neither this height nor this many steps cannot matter.
  i32 safe_height, safe_steps;
  // Every walk of more steps must be examined.
  i32 watched_steps;
} Window;

// Where a class meets a window.
typedef struct {
  u32 offset;  // Of its first number from the window's start.
  u32 carry;   // That number's quotient by 2^depth, less the start's.
  u32 length;
  u32 first_mod_9;
  u32 first_bit;  // In its look-ahead vector.
  u32 vector;     // Past the last if it has none.
} Line;

FUNCTION Line line_of(GLOBAL const Window* window, ResidueClass entry) {
  const u32 depth = window->shape.depth, mask = (1U << depth) - 1;
  Line line;
  line.offset = (entry.residue - (u32)window->origin.low) & mask;
  line.carry = entry.residue < ((u32)window->origin.low & mask);
  line.length = (u32)((window->length + mask - line.offset) >> depth);
  line.first_mod_9 = (window->start_mod_9 + line.offset) % 9;
  line.first_bit = (u32)(window->origin.low >> depth) + line.carry + entry.phase;
  line.vector = entry.odd_steps - window->shape.fewest_odd_steps;
  return line;
}

// The look-ahead bits of 32 numbers of a line, from number 32 * word on.
FUNCTION u32 lookahead_bits(GLOBAL const u32* vectors, SieveShape shape, u32 vector, u32 first_bit,
                            u32 word) {
  if (vector >= shape.lookahead_vectors) return ~0U;
  const u32 word_bits = shape.lookahead_steps - 5, mask = (1U << word_bits) - 1;
  const u32 base = vector << word_bits, at = first_bit / 32 + word;
  return funnel_right(vectors[base + (at & mask)], vectors[base + ((at + 1) & mask)], first_bit);
}

// Which of those 32 numbers are within the line's length.
FUNCTION u32 length_bits(u32 length, u32 word) {
  if (length >= 32 * word + 32) return ~0U;
  return length <= 32 * word ? 0 : (1U << (length % 32)) - 1;
}

// How many numbers of a line pass the sieve mod 9, whose pattern repeats from its first word.
FUNCTION u32 count_past_mod_9(u32 length, u32 mask) {
  return length / 9 * count_ones(mask & 511) + count_ones(mask & ((1U << (length % 9)) - 1));
}

// How many numbers came through each sieve, and the long walks among them that were bounded.
typedef struct {
  u64 on_lines, past_mod_9, candidates;
  u64 long_walks, long_walk_sum;
} Tally;

// A number that may matter, and the Bounds of its walk.
typedef struct {
  u64 offset;  // From the window's start.
  i32 height, steps;
} Suspect;

FUNCTION Suspect examine(GLOBAL const Window* window, u32 line_offset, u32 place,
                         GLOBAL const Jump* jumps, i32 jump_steps) {
  const u64 offset = line_offset + ((u64)place << window->shape.depth);
  const u64 low = window->origin.low + offset;
  const Bounds bounds = bound_walk(low, window->origin.high + (low < offset), jumps, jump_steps,
                                   window->shape.merges);
  const Suspect suspect = {offset, bounds.height, bounds.steps};
  return suspect;
}

FUNCTION bool may_matter(GLOBAL const Window* window, Suspect suspect) {
  return suspect.height > window->safe_height || suspect.steps > window->safe_steps;
}

FUNCTION bool is_long(Suspect suspect) {
  return suspect.steps > LONG_WALK && suspect.steps != UNBOUNDED;
}

// The counters of a GPU's run.
typedef struct {
  Tally tally;
  u32 next_class, strays, suspects;
} Counters;

#ifndef KERNEL_DIALECT
}  // namespace quern::collatz
#endif
