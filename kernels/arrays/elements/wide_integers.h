#pragma once

// Integer arithmetic beyond the width of an element, for detecting overflow. Compiles both as C++
// and as kernel source.
//
// A limb is 32 bits of an integer. The top limb carries the sign, so an integer is the sum of its
// limbs times powers of 2^32. The sum of one limb over any array fits in an i64.

#ifndef KERNEL_DIALECT
#include "kernels/arrays/elements/element.h"
namespace quern::arrays {
#endif

FUNCTION u64 limb_count(int type) { return is_wide(type) ? 2 : 1; }

FUNCTION bool is_negative(int type, u64 bits) { return is_signed(type) && bits >= sign_bit(type); }

FUNCTION u64 integer_magnitude(int type, u64 bits) {
  return is_negative(type, bits) ? 0 - widened(type, bits) : bits;
}

// Bits 64 to 127 of a product.
FUNCTION u64 high_product(int type, u64 a, u64 b) {
  const u64 x = widened(type, a), y = widened(type, b);
  const u64 x_low = (u32)x, y_low = (u32)y, x_high = x >> 32, y_high = y >> 32;
  const u64 middle = x_high * y_low + (x_low * y_low >> 32);
  const u64 high = x_high * y_high + (middle >> 32) + ((x_low * y_high + (u32)middle) >> 32);
  return high - (is_negative(type, a) ? y : 0) - (is_negative(type, b) ? x : 0);
}

FUNCTION u64 limb_of_word(u64 word, u64 limb, bool has_sign) {
  const u32 bits = (u32)(word >> (limb % 2 * 32));
  return has_sign ? (u64)(i64)(i32)bits : (u64)bits;
}

FUNCTION u64 limb_of(int type, u64 bits, u64 limb) {
  return limb_of_word(bits, limb, is_signed(type) && limb + 1 == limb_count(type));
}

// A product has twice the limbs of its factors.
FUNCTION u64 limb_of_product(int type, u64 a, u64 b, u64 limb) {
  const u64 word = limb < 2 ? widened(type, a) * widened(type, b) : high_product(type, a, b);
  return limb_of_word(word, limb, is_signed(type) && limb + 1 == 2 * limb_count(type));
}

// Whether the sum or the product of two elements does not fit in their type.
FUNCTION bool overflows(u64 fold, int type, u64 a, u64 b) {
  if (fold == FOLD_SUM) {
    const u64 sum = (a + b) & all_bits(type);
    return is_signed(type) ? ((a ^ sum) & (b ^ sum) & sign_bit(type)) != 0 : sum < a;
  }
  const u64 low = widened(type, a) * widened(type, b), kept = low & all_bits(type);
  return low != widened(type, kept) ||
         high_product(type, a, b) != (is_negative(type, kept) ? ~(u64)0 : (u64)0);
}

// Whether `result`, from a fold with wrapping arithmetic, differs from the true result.
FUNCTION bool has_wrapped(u64 fold, int type, u64 result, u64 estimate) {
  if (fold == FOLD_SUM) {
    // The estimate is the sum of the top limbs. Lower limbs carry less than 2^32 into that sum,
    // while each wrap changes the result's top limb by 2^32.
    return (limb_of(type, result, limb_count(type) - 1) - estimate) >> 32 != 0;
  }
  // The estimate is the product in doubles. It is a NaN only if a factor is 0, and otherwise is far
  // closer to the truth than a wrapped result, which is off by at least half.
  const double product = double_of(estimate);
  return fabs(product) > 0x1p65 || fabs(product - to_double(type, result)) > fabs(product) / 4;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::arrays
#endif
