#pragma once

// Residue classes. Numbers that share a residue mod 2^depth take the same first `depth` steps, so a
// device starts them all from one table entry. Compiles both as C++ and as kernel source.

#ifndef KERNEL_DIALECT
#include "kernels/collatz/tables/heights.h"
namespace quern::collatz {
#endif

enum { MAX_DEPTH = 30, MAX_LIMBS = 5 };

// After `depth` steps, q * 2^depth + residue has become q * 3^odd_steps + value.
typedef struct ALIGNED(16) {
  u32 residue;
  union {
    // For sieves: value / 3^odd_steps mod 2^32, its offset in a look-ahead vector.
    u32 phase;
    u32 weight;  // For sweeps: how many residues this one stands for.
  };
  u32 value_low;
  u16 value_high;
  u16 odd_steps;
} ResidueClass;

FUNCTION u64 value_of(ResidueClass entry) { return (u64)entry.value_high << 32 | entry.value_low; }

// The first of some consecutive numbers, with the products that skip_class_steps needs for it.
typedef struct {
  u64 low, high;
  u64 powers_of_3[MAX_DEPTH + 1];
  u32 scaled[MAX_DEPTH + 1][MAX_LIMBS];  // (first >> depth) * 3^i
} Origin;

// x += factor * spacing + addend, where `x` has `limbs` 32-bit words. What is added must be below
// 2^63.
FUNCTION void add_multiple(u32* x, int limbs, u32 factor, u64 spacing, u64 addend) {
  u64 carry = factor * spacing + addend;
  UNROLL
  for (int i = 0; i < limbs; ++i, carry >>= 32) {
    carry += x[i];
    x[i] = (u32)carry;
  }
}

// Sets `x` to the value, after the class's steps, of the class's number whose quotient by 2^depth
// is `place` more than the origin's.
FUNCTION void skip_class_steps(GLOBAL const Origin* origin, ResidueClass entry, u32 place, u32* x,
                               int limbs) {
  UNROLL
  for (int i = 0; i < limbs; ++i) x[i] = origin->scaled[entry.odd_steps][i];
  add_multiple(x, limbs, place, origin->powers_of_3[entry.odd_steps], value_of(entry));
}

#ifndef KERNEL_DIALECT
}  // namespace quern::collatz
#endif
