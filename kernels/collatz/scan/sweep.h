#pragma once

// How every device measures a number that no sieve may skip: its whole trajectory, or its glide to
// the very step.
//
// A piece of a range is some whole blocks of 2^depth numbers. Each class of a table gives one
// number of each block, already `depth` steps on. For trajectories a class stands for all the
// residues that have merged with it; for glides only the survivors have one. The ragged ends of a
// range are pieces of depth 0, in which every number is a class of its own.

#ifndef KERNEL_DIALECT
#include "kernels/collatz/tables/classes.h"
namespace quern::collatz {
#endif

// What a sweep counts.
enum {
  SWEEP_DELAY,
  SWEEP_DELAY_AND_PEAK,
  SWEEP_GLIDE,
  SWEEP_ALPHA,  // The odd steps of glides, by the rule of checksum_alpha.
};

enum { UNFINISHED = -1, MAX_SWEPT_DELAY = 50000, TAIL_DELAY_BITS = 10 };

typedef struct {
  Origin origin;
  u32 depth, class_count, blocks;
  // A table gives the rest of the way from any value below 2^tail_bits: the delay, and above that
  // the bits of the peak.
  u32 tail_bits;
  // For SWEEP_ALPHA: a walk is far from overflowing that rule's 128 bits while its height, plus one
  // HALVING for each odd step in a row ahead of it, stays within this.
  i32 room;
  // A number that reaches either bar is handed to the host.
  i32 count_bar, peak_bar;
} Piece;

typedef struct {
  i32 count;  // UNFINISHED if the host must walk it.
  i32 peak;   // At least HALVING * log2 of it. For SWEEP_ALPHA, UNBOUNDED after an overflow.
} Measure;

typedef struct {
  u64 offset;  // From the piece's origin.
  u64 weight;
  Measure measure;
} Find;

// What a walk looks up. The first three fields are constants in a kernel.
typedef struct {
  int kind, limbs, jump_steps;
  SHARED const Jump* jumps;
  GLOBAL const u16* tails;
} Walker;

FUNCTION Jump next_jump(Walker walker, const u32* x) {
  return walker.jumps[x[0] & ((1U << walker.jump_steps) - 1)];
}

FUNCTION i32 bit_length(const u32* x, int limbs) {
  u32 top = x[0], below = 0;
  UNROLL
  for (int i = 1; i < limbs; ++i) {
    if (x[i] != 0) top = x[i], below = 32 * i;
  }
  return below + highest_one(top) + 1;
}

FUNCTION Measure measure_trajectory(Walker walker, u32* x, i32 steps, u32 tail_bits) {
  i32 peak = 0;
  u32 spilled = 0;
  while (true) {
    u32 above_tail = x[0] >> tail_bits;
    UNROLL
    for (int i = 1; i < walker.limbs; ++i) above_tail |= x[i];
    if (above_tail == 0 || steps > MAX_SWEPT_DELAY) break;
    const Jump jump = next_jump(walker, x);
    if (walker.kind == SWEEP_DELAY_AND_PEAK) {
      peak = max(peak, bit_length(x, walker.limbs) * HALVING + rise_of(jump));
    }
    steps += walker.jump_steps + odd_steps_of(jump);
    spilled |= apply_jump(jump, walker.jump_steps, x, walker.limbs);
  }
  Measure measure = {UNFINISHED, 0};
  if (spilled != 0 || steps > MAX_SWEPT_DELAY) return measure;
  const i32 tail = walker.tails[x[0]];
  measure.count = steps + (tail & ((1 << TAIL_DELAY_BITS) - 1));
  // The standard map climbs twice as high as the shortcut, and one unit covers a jump's addend.
  measure.peak = max(peak + HALVING + 1, (tail >> TAIL_DELAY_BITS) * HALVING);
  return measure;
}

FUNCTION bool has_room(Walker walker, const u32* x, i32 height, i32 room) {
  if (walker.kind != SWEEP_ALPHA) return true;
  return x[0] != ~0U && height + (i32)count_ones(x[0] & ~(x[0] + 1)) * HALVING <= room;
}

// The odd steps of the rest of a glide, or UNFINISHED. Lanes leave the inner loop one by one, and
// then take the single steps of their last jumps together.
FUNCTION i32 count_odd_steps(Walker walker, u32* x, i32 height, i32 room) {
  i32 odd_steps = 0;
  bool is_sure = has_room(walker, x, height, room);
  for (bool is_near = false;; is_near = true) {
    Jump jump = next_jump(walker, x);
    for (; is_sure && (is_near || height > drop_of(jump) + 1); is_near = false) {
      height += height_after(walker.jump_steps, odd_steps_of(jump));
      odd_steps += odd_steps_of(jump);
      is_sure = apply_jump(jump, walker.jump_steps, x, walker.limbs) == 0 &&
                odd_steps < MAX_EXACT_STEPS / 2 && has_room(walker, x, height, room);
      jump = next_jump(walker, x);
    }
    if (!is_sure) return UNFINISHED;

    u32 bits = x[0];
    i32 level = height, counted = odd_steps;
    bool has_fallen = false;
    UNROLL
    for (int step = 0; step < walker.jump_steps; ++step) {
      const bool odd = bits & 1;
      bits = (bits >> 1) + (odd ? bits + 1 : 0);
      level += odd ? CLIMB : -HALVING;
      has_fallen |= level <= 0;
      counted += odd && !has_fallen;
    }
    if (has_fallen) return counted;
  }
}

// The rule of checksum_alpha to the letter, for the few numbers that come near its limit.
FUNCTION Measure measure_alpha_exactly(u64 start_low, u64 start_high) {
  Measure measure = {0, 0};
  u64 low = start_low, high = start_high;
  while (high > start_high || (high == start_high && low >= start_low)) {
    const i32 run =
        count_ones_u64(low & ~(low + 1)) + (~low ? 0 : count_ones_u64(high & ~(high + 1)));
    measure.count += run;
    const u64 next_high = high + (~low == 0);
    if (run >= 64 || (next_high != 0 && highest_one_u64(next_high) + run >= 64)) {
      measure.peak = UNBOUNDED;  // (x + 1) * 2^run has passed 128 bits.
      break;
    }
    if (measure.count > MAX_SWEPT_DELAY) {
      measure.count = UNFINISHED;
      break;
    }
    for (i32 step = 0; step < run; ++step) {
      const u64 before = low;
      low += (low >> 1 | high << 63) + 1;
      high += (high >> 1) + (low <= before);
    }
    for (; (low & 1) == 0; high >>= 1) low = low >> 1 | high << 63;
  }
  return measure;
}

FUNCTION ResidueClass class_of(GLOBAL const Piece* piece, GLOBAL const ResidueClass* classes,
                               u32 index) {
  if (piece->depth > 0) return classes[index];
  const ResidueClass alone = {index, {1}, index, 0, 0};
  return alone;
}

FUNCTION Find measure_number(Walker walker, GLOBAL const Piece* piece, ResidueClass entry,
                             u32 block) {
  u32 x[MAX_LIMBS];
  skip_class_steps(&piece->origin, entry, block, x, walker.limbs);
  Find find = {((u64)block << piece->depth) + entry.residue, 1, {0, 0}};
  if (walker.kind <= SWEEP_DELAY_AND_PEAK) {
    find.weight = entry.weight;
    find.measure = measure_trajectory(walker, x, piece->depth + entry.odd_steps, piece->tail_bits);
    return find;
  }
  const u64 low = piece->origin.low + find.offset;
  if (walker.kind == SWEEP_ALPHA && low % 4 != 3) return find;
  const i32 more =
      count_odd_steps(walker, x, height_after(piece->depth, entry.odd_steps), piece->room);
  const i32 odd_steps = entry.odd_steps + more;
  if (walker.kind == SWEEP_GLIDE) {
    // A glide ends at the first halving that outweighs its odd steps.
    const i32 halvings = max(1, (odd_steps * (CLIMB + HALVING) + HALVING - 1) / HALVING);
    find.measure.count = more == UNFINISHED ? more : odd_steps + halvings;
  } else if (more == UNFINISHED) {
    find.measure = measure_alpha_exactly(low, piece->origin.high + (low < find.offset));
  } else {
    find.measure.count = odd_steps;
  }
  return find;
}

// The others are only added to the piece's sum.
FUNCTION bool is_for_the_host(GLOBAL const Piece* piece, Measure measure) {
  return (u32)measure.count >= (u32)piece->count_bar || measure.peak >= piece->peak_bar;
}

// Threads add to different sums, so that they seldom wait for one another.
typedef struct {
  u64 sums[64];
  u32 finds;
} Totals;

#ifndef KERNEL_DIALECT
}  // namespace quern::collatz
#endif
