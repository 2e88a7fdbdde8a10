#pragma once

// The six element types and the four folds (sum, product, min and max) over them. Compiles both as
// C++ and as kernel source.
//
// An element is passed as its bits in a u64 together with its type, so that one definition serves
// all types. Where the type is a constant the branches compile away. Elsewhere they cost little,
// since these loops are bound by memory.

#ifndef KERNEL_DIALECT
#include "backends/dialect/host.h"
namespace quern::arrays {
#endif

enum { I32, U32, F32, I64, U64, F64 };
enum { FOLD_SUM, FOLD_PRODUCT, FOLD_MIN, FOLD_MAX };

FUNCTION bool is_wide(int type) { return type >= I64; }
FUNCTION bool is_float(int type) { return type == F32 || type == F64; }
FUNCTION bool is_signed(int type) { return type == I32 || type == I64; }

FUNCTION u64 all_bits(int type) { return is_wide(type) ? ~(u64)0 : 0xFFFFFFFFU; }
FUNCTION u64 sign_bit(int type) { return all_bits(type) / 2 + 1; }
FUNCTION u64 infinity_bits(int type) { return type == F32 ? 0x7F800000U : (u64)0x7FF << 52; }
FUNCTION u64 nan_bits(int type) { return type == F32 ? 0x7FC00000U : (u64)0xFFF << 51; }

FUNCTION u64 magnitude_bits(int type, u64 bits) { return bits & (sign_bit(type) - 1); }

FUNCTION bool is_nan(int type, u64 bits) {
  return is_float(type) && magnitude_bits(type, bits) > infinity_bits(type);
}

FUNCTION u64 load(GLOBAL const void* array, int type, u64 index) {
  return is_wide(type) ? ((GLOBAL const u64*)array)[index] : ((GLOBAL const u32*)array)[index];
}

FUNCTION void store(GLOBAL void* array, int type, u64 index, u64 bits) {
  if (is_wide(type)) {
    ((GLOBAL u64*)array)[index] = bits;
  } else {
    ((GLOBAL u32*)array)[index] = (u32)bits;
  }
}

// Extends an integer to 64 bits.
FUNCTION u64 widened(int type, u64 bits) { return type == I32 ? (u64)(i64)(i32)bits : bits; }

FUNCTION double to_double(int type, u64 bits) {
  if (is_float(type)) return type == F32 ? (double)float_of((u32)bits) : double_of(bits);
  return is_signed(type) ? (double)(i64)widened(type, bits) : (double)bits;
}

FUNCTION u64 to_float(int type, double value) {
  return type == F32 ? bits_of_float((float)value) : bits_of(value);
}

// A radix-sort key: an unsigned integer that orders as the element does. -0.0 equals 0.0, and NaNs
// equal one another and come after everything else.
FUNCTION u64 key_of(int type, u64 bits) {
  if (!is_float(type)) return is_signed(type) ? bits ^ sign_bit(type) : bits;
  if (is_nan(type, bits)) return sign_bit(type) + nan_bits(type);
  const u64 magnitude = magnitude_bits(type, bits);
  return bits == magnitude ? sign_bit(type) + magnitude : sign_bit(type) - magnitude;
}

// The inverse of key_of.
FUNCTION u64 element_of(int type, u64 key) {
  if (!is_float(type)) return key_of(type, key);
  return key >= sign_bit(type) ? key - sign_bit(type) : sign_bit(type) | (sign_bit(type) - key);
}

// Gives a fold's result the same bits on every device. Processors differ in which NaN they produce,
// and a minimum or maximum of zero could have either sign.
FUNCTION u64 canonical(int fold, int type, u64 bits) {
  if (fold >= FOLD_MIN) return element_of(type, key_of(type, bits));
  return is_nan(type, bits) ? nan_bits(type) : bits;
}

FUNCTION u64 identity(int fold, int type) {
  if (fold == FOLD_SUM) return 0;
  if (fold == FOLD_PRODUCT) return is_float(type) ? to_float(type, 1) : 1;
  if (fold == FOLD_MIN) return is_float(type) ? nan_bits(type) : element_of(type, all_bits(type));
  return is_float(type) ? sign_bit(type) | infinity_bits(type) : element_of(type, 0);
}

// Integers wrap around.
FUNCTION u64 combine(int fold, int type, u64 a, u64 b) {
  if (fold == FOLD_MIN) return key_of(type, b) < key_of(type, a) ? b : a;
  if (fold == FOLD_MAX) return key_of(type, b) > key_of(type, a) ? b : a;
  if (type == F32) {
    const float x = float_of((u32)a), y = float_of((u32)b);
    return bits_of_float(fold == FOLD_SUM ? x + y : x * y);
  }
  if (type == F64) {
    return bits_of(fold == FOLD_SUM ? double_of(a) + double_of(b) : double_of(a) * double_of(b));
  }
  return (fold == FOLD_SUM ? a + b : a * b) & all_bits(type);
}

// The fold of some consecutive elements. In a segmented scan it covers only those since the last
// segment head, and `has_head` says whether there was one.
typedef struct {
  u64 bits;
  u32 has_head;
} Aggregate;

// The scan operator: the result for `before` followed by `after`.
FUNCTION Aggregate combine_aggregates(int fold, int type, Aggregate before, Aggregate after) {
  const u64 kept = after.has_head ? identity(fold, type) : before.bits;
  const Aggregate both = {combine(fold, type, kept, after.bits), before.has_head | after.has_head};
  return both;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::arrays
#endif
