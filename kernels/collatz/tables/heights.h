#pragma once

// Bounds on walks, from logarithms and a table of multi-step jumps. All devices filter with these,
// and docs/collatz.md proves them sound. Compiles both as C++ and as kernel source.
//
// Steps here are those of the shortcut map: x/2 or (3x+1)/2. The low j bits of x decide its next j
// steps, and so by what factor it rises and falls. A height is that factor as a fixed-point
// logarithm, rounded up: from a start n, x <= n * 2^(height / HALVING). An even step subtracts
// HALVING, and an odd one adds CLIMB. So a walk can be judged without comparing big numbers, or
// even knowing their high bits.

#ifndef KERNEL_DIALECT
#include "backends/dialect/host.h"
namespace quern::collatz {
#endif

enum {
  HALVING = 306,
  // 179/306 exceeds log2(3/2) by enough to cover the +1 when x is at least SMALLEST_FILTERED.
  CLIMB = 179,
  SMALLEST_FILTERED = 1 << 17,
  // Within this many steps, a height above 0 also proves that the walk has not fallen.
  MAX_EXACT_STEPS = 1500,
  UNBOUNDED = 0x7FFFFFFF,
};

// The summary of some consecutive steps, with heights measured from the first value.
typedef struct {
  i32 height;
  i32 rise;  // The greatest height so far.
  // A walk that was at this height or lower before these steps has now fallen or merged.
  i32 drop;
  i32 run_start;  // The height at which the latest run of odd steps began.
  i32 evens;      // Even steps since that run; negative before the first.
} PathSummary;

FUNCTION PathSummary empty_path() {
  const PathSummary walk = {0, 0, -UNBOUNDED, 0, -1024};
  return walk;
}

// `merges` says whether the full sieve's merge rules apply.
FUNCTION void take_step(PathSummary* walk, bool odd, bool merges) {
  if (odd) {
    if (walk->evens != 0) walk->run_start = walk->height;
    walk->evens = 0;
    walk->height += CLIMB;
    walk->rise = max(walk->rise, walk->height);
    return;
  }
  walk->height -= HALVING;
  ++walk->evens;
  i32 drop = -walk->height;
  if (merges && walk->evens > 0 && walk->evens % 2 == 0) {
    // x is now 2 mod 3, so it also follows (2x - 1) / 3, which is almost one CLIMB lower.
    drop += CLIMB - 1;
    // A run of odd steps from v and then two even ones end on the walk of (v - 1) / 2.
    if (walk->evens == 2) drop = max(drop, HALVING - walk->run_start);
  }
  walk->drop = max(walk->drop, drop);
}

// Advances `x` by `steps` steps. Only that many of its low bits affect the summary.
FUNCTION PathSummary take_steps(u64* x, i32 steps, bool merges) {
  PathSummary walk = empty_path();
  for (i32 step = 0; step < steps; ++step) {
    const bool odd = *x & 1;
    *x = (*x >> 1) + (odd ? *x + 1 : 0);
    take_step(&walk, odd, merges);
  }
  return walk;
}

FUNCTION i32 height_after(i32 steps, i32 odd_steps) {
  return odd_steps * (CLIMB + HALVING) - steps * HALVING;
}

// Up to 13 steps at once: x becomes (x >> steps) * multiplier + addend. The two words are fetched
// in one load. Their top bits hold the steps' PathSummary, rounded in the safe direction.
typedef struct ALIGNED(8) {
  // From bit 0: the multiplier (21 bits), rise / 32 (7), the odd steps (4).
  u32 multiplier_word;
  u32 addend_word;  // From bit 0: the addend (21 bits), drop / 2 (11).
} Jump;

enum { JUMP_FIELD = (1 << 21) - 1 };

FUNCTION u32 multiplier_of(Jump jump) { return jump.multiplier_word & JUMP_FIELD; }
FUNCTION u32 addend_of(Jump jump) { return jump.addend_word & JUMP_FIELD; }
FUNCTION i32 rise_of(Jump jump) { return (i32)(jump.multiplier_word >> 21 & 127) * 32; }
FUNCTION i32 odd_steps_of(Jump jump) { return (i32)(jump.multiplier_word >> 28); }
// Meaningful only for a number at a height above 0.
FUNCTION i32 drop_of(Jump jump) { return (i32)(jump.addend_word >> 21) * 2; }

// `x` has `limbs` words, the lowest first. Returns the carry out of them, which is 0 unless it
// overflows.
FUNCTION u32 apply_jump(Jump jump, u32 steps, u32* x, int limbs) {
  u32 carry = addend_of(jump);
  UNROLL
  for (int i = 0; i < limbs; ++i) {
    const u32 shifted = i + 1 < limbs ? funnel_right(x[i], x[i + 1], steps) : x[i] >> steps;
    const u64 product = (u64)shifted * multiplier_of(jump) + carry;
    x[i] = (u32)product;
    carry = (u32)(product >> 32);
  }
  return carry;
}

enum {
  WIDE_LIMBS = 7,
  WIDE_HEADROOM = (32 * WIDE_LIMBS - 128) * HALVING,
  MAX_WIDE_STEPS = 4000,
  LONG_WALK = 256,
  // For this many steps, heights end a walk at the same step as exact integers, merges included.
  MAX_COUNTED_STEPS = 480,
};

// A long walk's term in the audit sum `long_walks` (docs/collatz.md).
FUNCTION u64 long_walk_term(u64 n, i32 steps) { return n * min(steps, (i32)MAX_COUNTED_STEPS); }

// Takes a whole jump if no rule can end the walk within it, and returns whether it did. That is so
// if the walk stays above a height of HALVING, and no run of odd steps that began lower still
// awaits its two halvings. Only the parity of the jump's final even steps matters, and it is even
// exactly when the new x is 2 mod 3.
FUNCTION bool take_high_jump(PathSummary* walk, Jump jump, i32 jump_steps) {
  const bool has_low_run = walk->run_start <= HALVING && walk->evens < 2;
  const i32 lowest = walk->height - drop_of(jump) - 1;  // The table rounds a drop down.
  if (has_low_run || lowest <= HALVING) return false;
  walk->height += height_after(jump_steps, odd_steps_of(jump));
  walk->evens = odd_steps_of(jump) == 0    ? walk->evens + jump_steps
                : addend_of(jump) % 3 == 2 ? 2
                                           : 3;
  return true;
}

// The step at which the walk from high * 2^64 + low ends, or `bound` if that is beyond
// MAX_COUNTED_STEPS.
FUNCTION i32 count_steps(u64 low, u64 high, GLOBAL const Jump* jumps, i32 jump_steps, bool merges,
                         i32 bound) {
  u32 x[WIDE_LIMBS] = {(u32)low, (u32)(low >> 32), (u32)high, (u32)(high >> 32)};
  const u32 mask = (1U << jump_steps) - 1;
  PathSummary walk = empty_path();
  for (i32 steps = 0;; steps += jump_steps) {
    // The jumps have a loop of their own, so that a warp's lanes take their single steps together.
    for (; steps < MAX_COUNTED_STEPS && take_high_jump(&walk, jumps[x[0] & mask], jump_steps);
         steps += jump_steps) {
      apply_jump(jumps[x[0] & mask], jump_steps, x, WIDE_LIMBS);
    }
    if (steps >= MAX_COUNTED_STEPS) return bound;
    u32 bits = x[0];
    for (i32 step = 1; step <= jump_steps; ++step) {
      const bool odd = bits & 1;
      bits = (bits >> 1) + (odd ? bits + 1 : 0);
      take_step(&walk, odd, merges);
      if (walk.drop >= 0) return steps + step;
    }
    apply_jump(jumps[x[0] & mask], jump_steps, x, WIDE_LIMBS);
  }
}

// Upper bounds on a walk's greatest height and its length. Both are UNBOUNDED if it outgrows
// WIDE_LIMBS or lasts over MAX_WIDE_STEPS. A length above LONG_WALK is exact up to
// MAX_COUNTED_STEPS.
typedef struct {
  i32 height, steps;
} WalkBounds;

FUNCTION WalkBounds bound_walk(u64 low, u64 high, GLOBAL const Jump* jumps, i32 jump_steps,
                               bool merges) {
  u32 x[WIDE_LIMBS] = {(u32)low, (u32)(low >> 32), (u32)high, (u32)(high >> 32)};
  WalkBounds bounds = {1, 0};
  for (i32 height = 1;;) {
    if (height > WIDE_HEADROOM || bounds.steps > MAX_WIDE_STEPS) {
      bounds.height = bounds.steps = UNBOUNDED;
      return bounds;
    }
    const Jump jump = jumps[x[0] & ((1U << jump_steps) - 1)];
    bounds.height = max(bounds.height, height + rise_of(jump));
    bounds.steps += jump_steps;
    if (height <= drop_of(jump)) break;
    height += height_after(jump_steps, odd_steps_of(jump));
    apply_jump(jump, jump_steps, x, WIDE_LIMBS);
  }
  if (bounds.steps > LONG_WALK) {
    bounds.steps = count_steps(low, high, jumps, jump_steps, merges, bounds.steps);
  }
  return bounds;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::collatz
#endif
