#pragma once

// The per-number code of a sweep. Unlike verification, a sweep needs a count from every number of a
// range: its delay, or its exact glide. Compiles both as C++ and as kernel source.
//
// A range is swept in chunks, each of some whole periods of 2^depth numbers. Each entry of a table
// of residue classes gives one number in each period, with its first `depth` steps already taken.
// For delays, a class stands for all the residues that have merged with it. For glides, only
// residues that survive those steps have a class. The partial periods at the ends of a range are
// chunks of depth 0, in which every number is a class of its own.

#ifndef KERNEL_DIALECT
#include "kernels/collatz/tables/classes.h"
namespace quern::collatz {
#endif

// What a sweep counts.
enum {
  SWEEP_DELAY,
  SWEEP_DELAY_AND_PEAK,
  SWEEP_GLIDE,
  // Barina's checksum_alpha, which sums the odd steps of glides (docs/collatz.md).
  SWEEP_ALPHA,
};

enum { UNFINISHED = -1, MAX_SWEPT_DELAY = 50000, TAIL_DELAY_BITS = 10 };

// The numbers of one launch: `periods` * 2^depth of them from `origin` on.
typedef struct {
  Origin origin;
  u32 depth, class_count, periods;
  // The table `tails` finishes the trajectory of any value below 2^tail_bits. An entry has the
  // delay in its low TAIL_DELAY_BITS, and the bit length of the peak above them.
  u32 tail_bits;
  // For SWEEP_ALPHA: the checksum's 128 bits cannot overflow while a walk's height, plus one
  // HALVING for each odd step in the run ahead of it, is at most this.
  i32 alpha_headroom;
  // A number whose Measure reaches either threshold is sent to the host.
  i32 count_threshold, peak_threshold;
} Chunk;

typedef struct {
  // The steps that the sweep counts, or UNFINISHED if the host must walk the number.
  i32 count;
  // An upper bound on HALVING * log2(peak). For SWEEP_ALPHA, UNBOUNDED after an overflow.
  i32 peak;
} Measure;

// A number and its measure. `weight` is how many numbers it stands for.
typedef struct {
  u64 offset;  // From the chunk's origin.
  u64 weight;
  Measure measure;
} MeasuredNumber;

// The settings and tables of a walk. In a GPU kernel the three integers are constants.
typedef struct {
  int kind, limbs, jump_steps;
  SHARED const Jump* jumps;
  GLOBAL const u16* tails;
} WalkContext;

FUNCTION Jump next_jump(WalkContext context, const u32* x) {
  return context.jumps[x[0] & ((1U << context.jump_steps) - 1)];
}

FUNCTION i32 bit_length(const u32* x, int limbs) {
  u32 top = x[0], below = 0;
  UNROLL
  for (int i = 1; i < limbs; ++i) {
    if (x[i] != 0) top = x[i], below = 32 * i;
  }
  return below + highest_one(top) + 1;
}

// Jumps until `x` is small enough for the table of tails. `steps` have been taken already.
FUNCTION Measure measure_trajectory(WalkContext context, u32* x, i32 steps, u32 tail_bits) {
  i32 peak = 0;
  u32 spilled = 0;
  while (true) {
    u32 above_tail = x[0] >> tail_bits;
    UNROLL
    for (int i = 1; i < context.limbs; ++i) above_tail |= x[i];
    if (above_tail == 0 || steps > MAX_SWEPT_DELAY) break;
    const Jump jump = next_jump(context, x);
    if (context.kind == SWEEP_DELAY_AND_PEAK) {
      peak = max(peak, bit_length(x, context.limbs) * HALVING + rise_of(jump));
    }
    steps += context.jump_steps + odd_steps_of(jump);
    spilled |= apply_jump(jump, context.jump_steps, x, context.limbs);
  }
  Measure measure = {UNFINISHED, 0};
  if (spilled != 0 || steps > MAX_SWEPT_DELAY) return measure;
  const i32 tail = context.tails[x[0]];
  measure.count = steps + (tail & ((1 << TAIL_DELAY_BITS) - 1));
  // Peaks under 3n+1 are twice those under the shortcut map, and the last 1 covers a jump's addend.
  measure.peak = max(peak + HALVING + 1, (tail >> TAIL_DELAY_BITS) * HALVING);
  return measure;
}

FUNCTION bool has_headroom(WalkContext context, const u32* x, i32 height, i32 alpha_headroom) {
  if (context.kind != SWEEP_ALPHA) return true;
  return x[0] != ~0U && height + (i32)count_ones(x[0] & ~(x[0] + 1)) * HALVING <= alpha_headroom;
}

// The odd steps in the rest of a glide, or UNFINISHED. It jumps while the glide cannot end within
// the jump, and then takes single steps. The jumps have a loop of their own, so that a warp's lanes
// leave it one by one and then take their single steps together.
FUNCTION i32 count_odd_steps(WalkContext context, u32* x, i32 height, i32 alpha_headroom) {
  i32 odd_steps = 0;
  bool is_sure = has_headroom(context, x, height, alpha_headroom);
  for (bool is_near = false;; is_near = true) {
    Jump jump = next_jump(context, x);
    for (; is_sure && (is_near || height > drop_of(jump) + 1); is_near = false) {
      height += height_after(context.jump_steps, odd_steps_of(jump));
      odd_steps += odd_steps_of(jump);
      is_sure = apply_jump(jump, context.jump_steps, x, context.limbs) == 0 &&
                odd_steps < MAX_EXACT_STEPS / 2 && has_headroom(context, x, height, alpha_headroom);
      jump = next_jump(context, x);
    }
    if (!is_sure) return UNFINISHED;

    u32 bits = x[0];
    i32 level = height, counted = odd_steps;
    bool has_fallen = false;
    UNROLL
    for (int step = 0; step < context.jump_steps; ++step) {
      const bool odd = bits & 1;
      bits = (bits >> 1) + (odd ? bits + 1 : 0);
      level += odd ? CLIMB : -HALVING;
      has_fallen |= level <= 0;
      counted += odd && !has_fallen;
    }
    if (has_fallen) return counted;
  }
}

// Follows the definition of checksum_alpha exactly, for the few numbers that come near overflow.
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

FUNCTION ResidueClass class_of(GLOBAL const Chunk* chunk, GLOBAL const ResidueClass* classes,
                               u32 index) {
  if (chunk->depth > 0) return classes[index];
  const ResidueClass alone = {index, {1}, index, 0, 0};
  return alone;
}

FUNCTION MeasuredNumber measure_number(WalkContext context, GLOBAL const Chunk* chunk,
                                       ResidueClass entry, u32 period) {
  u32 x[MAX_LIMBS];
  skip_class_steps(&chunk->origin, entry, period, x, context.limbs);
  MeasuredNumber number = {((u64)period << chunk->depth) + entry.residue, 1, {0, 0}};
  if (context.kind <= SWEEP_DELAY_AND_PEAK) {
    number.weight = entry.weight;
    number.measure =
        measure_trajectory(context, x, chunk->depth + entry.odd_steps, chunk->tail_bits);
    return number;
  }
  const u64 low = chunk->origin.low + number.offset;
  if (context.kind == SWEEP_ALPHA && low % 4 != 3) return number;
  const i32 more = count_odd_steps(context, x, height_after(chunk->depth, entry.odd_steps),
                                   chunk->alpha_headroom);
  const i32 odd_steps = entry.odd_steps + more;
  if (context.kind == SWEEP_GLIDE) {
    // A glide ends at the first halving that outweighs its odd steps.
    const i32 halvings = max(1, (odd_steps * (CLIMB + HALVING) + HALVING - 1) / HALVING);
    number.measure.count = more == UNFINISHED ? more : odd_steps + halvings;
  } else if (more == UNFINISHED) {
    number.measure = measure_alpha_exactly(low, chunk->origin.high + (low < number.offset));
  } else {
    number.measure.count = odd_steps;
  }
  return number;
}

// A number that is not sent to the host is only added to the chunk's sum.
FUNCTION bool is_outlier(GLOBAL const Chunk* chunk, Measure measure) {
  return (u32)measure.count >= (u32)chunk->count_threshold || measure.peak >= chunk->peak_threshold;
}

// A GPU's output. Threads add to different `sums`, so that their atomic operations seldom collide.
typedef struct {
  u64 sums[64];
  u32 outliers;
} SweepTotals;

#ifndef KERNEL_DIALECT
}  // namespace quern::collatz
#endif
