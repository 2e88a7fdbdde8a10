#pragma once

// The maps: all operations that treat each index independently. Compiles both as C++ and as kernel
// source.
//
// A map reads up to three arrays a, b and c, and three scalars p, q and r, whose meanings depend on
// its kind. It writes the array `out`. It may also flag indices, of which the host learns the
// first. The FLAG_ kinds only flag, and write nothing.

#ifndef KERNEL_DIALECT
#include "kernels/arrays/elements/element.h"
#include "kernels/arrays/elements/wide_integers.h"
#include "kernels/formula/cells/cell.h"
namespace quern::arrays {
using formula::payload_of, formula::error, formula::ERROR_NUM, formula::is_logical,
    formula::is_number, formula::is_text;
#endif

enum {
  MAP_IOTA,       // p + i * q
  MAP_RANDOM,     // Seeded by p. Integers are in [q, q + r], and floats are q + r * [0, 1).
  MAP_SLICE,      // a[p + i * q]
  MAP_CANONICAL,  // canonical(FOLD_SUM, a[i])
  MAP_ENCODE,     // key_of(a[i]) ^ p. Flags an element that decoding would not restore.
  MAP_DECODE,     // element_of(a[i] ^ p)
  MAP_CONVERT,    // a[i] as out_type. Flags an element that does not fit.
  MAP_GATHER,     // a[b[i]], where a has p elements. Flags a bad index.
  // The first half of a scatter. Each of the p elements of `out` becomes 1 + the last i for which
  // b[i] is its index, or stays 0. Flags a bad index.
  MAP_LAST_WRITER,
  MAP_SCATTER,  // The second half: c[b[i] - 1], or a[i] if b[i] is 0.
  // The lower bound of b[i] in the p sorted elements of a, or if q the upper bound.
  MAP_BINARY_SEARCH,
  // Whether a[i] starts a run of equal elements, or if q ends one. a has p elements.
  MAP_RUN_FLAGS,
  // Partitions a, given the inclusive scan b of its flags. The p flagged elements come first, and
  // then the others until the output has q.
  MAP_PARTITION,
  MAP_BIN,            // Which of p equal bins from q to r holds a[i], or p if none does.
  MAP_LIMBS,          // The sum of limb p over the i-th group of r integers. a has q in all.
  MAP_PRODUCT_LIMBS,  // The same for the products a[j] * b[j].
  MAP_TO_CELLS,       // a[i] as a formula's cell. Flags an integer that no double equals.
  // A formula's cell as a double, with 0 and 1 for logicals. If p, a u32 that says whether it is
  // true instead. Flags text.
  MAP_FROM_CELLS,
  FLAG_UNSORTED,    // a[i] is below the one before.
  FLAG_EQUAL,       // a[i] equals b[0].
  FLAG_NOT_FINITE,  // a[i] is infinite, or unless p a NaN.
  FLAG_LARGE,       // The integer a[i], or if r also b[i], has a magnitude above p.
  // The scan b of a by the fold p overflows at i. If q the scan is exclusive, and if r it is
  // segmented, with head flags in c.
  FLAG_OVERFLOW,
  // a[i] is not the true result of the fold p, given the estimate b[i] (has_wrapped).
  FLAG_WRAPPED,
  MAP_KINDS,
};

typedef struct {
  int kind;
  int a_type, b_type, out_type;  // c has the type of a.
  u64 p, q, r;
  GLOBAL const void* a;
  GLOBAL const void* b;
  GLOBAL const void* c;
  GLOBAL void* out;
} MapOp;

// The output function of SplitMix64.
FUNCTION u64 mix64(u64 x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9UL;
  x = (x ^ x >> 27) * 0x94D049BB133111EBUL;
  return x ^ x >> 31;
}

FUNCTION u64 random_element(MapOp op, u64 index) {
  const u64 golden = 0x9E3779B97F4A7C15UL;
  u64 bits = mix64(mix64(op.p) + (index + 1) * golden);
  if (is_float(op.out_type)) {
    const double unit = op.out_type == F32 ? (bits >> 40) * 0x1p-24 : (bits >> 11) * 0x1p-53;
    return to_float(op.out_type, fma(unit, double_of(op.r), double_of(op.q)));
  }
  // Rejection sampling, since taking a remainder would be biased.
  const u64 mask = ~(u64)0 >> (63 - highest_one_u64(op.r | 1));
  while ((bits & mask) > op.r) bits = mix64(bits + golden);
  return op.q + (bits & mask);
}

// Returns whether the value fits. Floats are rounded toward zero on their way to integers.
FUNCTION bool convert_element(int from, int to, u64* bits) {
  if (is_float(to)) {
    if (to == F32 && !is_float(from)) {  // Through a double, it would round twice.
      *bits = bits_of_float(is_signed(from) ? (float)(i64)widened(from, *bits) : (float)*bits);
    } else if (from != to) {
      *bits = is_nan(from, *bits) ? nan_bits(to) : to_float(to, to_double(from, *bits));
    }
    return true;
  }
  const u64 greatest = identity(FOLD_MIN, to);
  if (is_float(from)) {
    const double whole = trunc(to_double(from, *bits));
    const double end = 2 * (double)((greatest >> 1) + 1);
    if (!(whole >= (is_signed(to) ? -end : 0) && whole < end)) return false;
    *bits = is_signed(to) ? (u64)(i64)whole : (u64)whole;
    return true;
  }
  *bits = widened(from, *bits);
  if (is_signed(from) && (i64)*bits < 0) return is_signed(to) && ~*bits <= greatest;
  return *bits <= greatest;
}

FUNCTION u64 count_below(GLOBAL const void* sorted, int type, u64 length, u64 key, bool or_equal) {
  u64 first = 0;
  while (length > 0) {
    const u64 half_length = length / 2;
    const u64 probe = key_of(type, load(sorted, type, first + half_length));
    const bool is_below = probe < key || (or_equal && probe == key);
    first += is_below ? half_length + 1 : 0;
    length = is_below ? length - half_length - 1 : half_length;
  }
  return first;
}

FUNCTION bool is_not_finite(int type, u64 bits) {
  return is_float(type) && magnitude_bits(type, bits) >= infinity_bits(type);
}

FUNCTION u64 sum_limbs(MapOp op, u64 first, u64 end) {
  const int type = op.a_type;
  u64 sum = 0;
  for (u64 i = first; i < end; ++i) {
    const u64 bits = load(op.a, type, i);
    sum += op.kind == MAP_LIMBS ? limb_of(type, bits, op.p)
                                : limb_of_product(type, bits, load(op.b, type, i), op.p);
  }
  return sum;
}

// Applies the map at index i, and returns whether that index is flagged.
FUNCTION bool apply_map(MapOp op, u64 i) {
  const int type = op.a_type;
  const bool reads_a_at_i = op.kind > MAP_SLICE && op.kind != MAP_GATHER &&
                            op.kind != MAP_LAST_WRITER && op.kind != MAP_BINARY_SEARCH;
  u64 bits = reads_a_at_i ? load(op.a, type, i) : 0;
  bool is_flagged = false;
  switch (op.kind) {
    case MAP_IOTA:
      if (!is_float(op.out_type)) {
        bits = op.p + i * op.q;
      } else {  // With a step of 0, skip the arithmetic so that -0.0 keeps its sign.
        const double start = double_of(op.p);
        bits = to_float(op.out_type, op.q ? fma((double)i, double_of(op.q), start) : start);
        bits = canonical(FOLD_SUM, op.out_type, bits);
      }
      break;
    case MAP_RANDOM:
      bits = random_element(op, i);
      break;
    case MAP_SLICE:
      bits = load(op.a, type, op.p + i * op.q);
      break;
    case MAP_CANONICAL:
      bits = canonical(FOLD_SUM, type, bits);
      break;
    case MAP_ENCODE:
      is_flagged = element_of(type, key_of(type, bits)) != bits;
      bits = key_of(type, bits) ^ op.p;
      break;
    case MAP_DECODE:
      bits = element_of(op.out_type, bits ^ op.p);
      break;
    case MAP_CONVERT:
      is_flagged = !convert_element(type, op.out_type, &bits);
      break;
    case MAP_GATHER:
    case MAP_LAST_WRITER: {
      const u64 index = widened(op.b_type, load(op.b, op.b_type, i));
      if (index >= op.p) return true;
      if (op.kind == MAP_LAST_WRITER) {
        atomic_max_u32((GLOBAL u32*)op.out + index, (u32)i + 1);
        return false;
      }
      bits = load(op.a, type, index);
      break;
    }
    case MAP_SCATTER: {
      const u64 writer = load(op.b, U32, i);
      if (writer != 0) bits = load(op.c, type, writer - 1);
      break;
    }
    case MAP_BINARY_SEARCH:
      bits = count_below(op.a, type, op.p, key_of(type, load(op.b, type, i)), op.q);
      break;
    case MAP_RUN_FLAGS: {
      const u64 neighbour = op.q ? i + 1 : i - 1;
      bits = neighbour >= op.p || key_of(type, load(op.a, type, neighbour)) != key_of(type, bits);
      break;
    }
    case MAP_PARTITION: {
      const u64 before = i == 0 ? 0 : load(op.b, U32, i - 1);
      const u64 place = load(op.b, U32, i) > before ? before : op.p + i - before;
      if (place < op.q) store(op.out, type, place, bits);
      return false;
    }
    case MAP_BIN: {
      const double x = to_double(type, bits), low = double_of(op.q), high = double_of(op.r);
      bits = x >= low && x < high ? min((u64)((x - low) * op.p / (high - low)), op.p - 1) : op.p;
      break;
    }
    case MAP_LIMBS:
    case MAP_PRODUCT_LIMBS:
      bits = sum_limbs(op, i * op.r, min((i + 1) * op.r, op.q));
      break;
    case MAP_TO_CELLS: {
      u64 cell = bits_of(to_double(type, bits));
      if (is_not_finite(type, bits)) cell = bits_of(error(ERROR_NUM));
      u64 back = cell;
      is_flagged =
          !is_float(type) && !(convert_element(F64, type, &back) && back == widened(type, bits));
      bits = cell;
      break;
    }
    case MAP_FROM_CELLS: {
      double cell = double_of(bits);
      is_flagged = is_text(cell);
      if (is_logical(cell)) cell = payload_of(cell);
      bits = op.p ? (u64)(is_number(cell) && cell != 0) : bits_of(cell);
      break;
    }
    case FLAG_UNSORTED:
      return i > 0 && key_of(type, bits) < key_of(type, load(op.a, type, i - 1));
    case FLAG_EQUAL:
      return key_of(type, bits) == key_of(type, load(op.b, type, 0));
    case FLAG_LARGE:
      return integer_magnitude(type, bits) > op.p ||
             (op.r && integer_magnitude(type, load(op.b, type, i)) > op.p);
    case FLAG_OVERFLOW:
      if (i == 0 || (op.r && load(op.c, U32, i))) return false;
      return overflows(op.p, type, load(op.b, type, i - 1), load(op.a, type, i - op.q));
    case FLAG_WRAPPED:
      return has_wrapped(op.p, type, bits, load(op.b, U64, i));
    default:
      return is_not_finite(type, bits) && !(op.p && is_nan(type, bits));
  }
  store(op.out, op.out_type, i, bits);
  return is_flagged;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::arrays
#endif
