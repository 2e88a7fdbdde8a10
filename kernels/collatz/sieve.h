#pragma once

// The three sieves that come before any number is walked, as every device sees them.
//
// A window is up to LINE_LENGTH * 2^depth consecutive numbers. Those that share a residue mod
// 2^depth form a line, and take the same first `depth` steps.
//
//  1. Only the residues that survive those steps are listed, as classes.
//  2. A line's values after them are evenly spaced, 3^odd_steps apart. A look-ahead vector has a
//  bit
//     for every multiple of that spacing, set if it survives some more steps, so a line's bits lie
//     side by side.
//  3. With merge rules, numbers that are 2, 4, 5 or 8 mod 9 follow a smaller number.

#ifndef KERNEL_DIALECT
#include "kernels/collatz/heights.h"
namespace quern::collatz {
#endif

enum {
  LINE_BITS = 10,
  LINE_LENGTH = 1 << LINE_BITS,
  LINE_WORDS = LINE_LENGTH / 32,
  MAX_DEPTH = 30
};

// After `depth` steps, q * 2^depth + residue has become q * 3^odd_steps + value.
typedef struct ALIGNED(16) {
  u32 residue;
  u32 phase;  // value / 3^odd_steps, mod 2^32.
  u32 value_low;
  u16 value_high;
  u16 odd_steps;
} ResidueClass;

FUNCTION u64 value_of(ResidueClass entry) { return (u64)entry.value_high << 32 | entry.value_low; }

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
  u64 start_low, start_high;
  u64 length;
  u32 start_mod_9;
  // A number that ends its walk without passing this height cannot matter.
  i32 safe_height;
  // A number must be shown to end its walk within this many steps.
  i32 max_steps;
  u64 powers_of_3[MAX_DEPTH + 1];
  u32 scaled_starts[MAX_DEPTH + 1][5];  // (start >> depth) * 3^i, in limbs.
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
  line.offset = (entry.residue - (u32)window->start_low) & mask;
  line.carry = entry.residue < ((u32)window->start_low & mask);
  line.length = (u32)((window->length + mask - line.offset) >> depth);
  line.first_mod_9 = (window->start_mod_9 + line.offset) % 9;
  line.first_bit = (u32)(window->start_low >> depth) + line.carry + entry.phase;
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

// A number that may matter, and a bound on its height.
typedef struct {
  u64 offset;  // From the window's start.
  i64 height;
} Suspect;

FUNCTION Suspect examine(GLOBAL const Window* window, u32 line_offset, u32 place,
                         GLOBAL const Jump* jumps, i32 jump_steps) {
  Suspect suspect;
  suspect.offset = line_offset + ((u64)place << window->shape.depth);
  const u64 low = window->start_low + suspect.offset;
  suspect.height = bound_peak(low, window->start_high + (low < suspect.offset), jumps, jump_steps,
                              window->max_steps / jump_steps);
  return suspect;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::collatz
#endif
