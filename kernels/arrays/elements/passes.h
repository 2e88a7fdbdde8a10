#pragma once

// Everything that is done to each element on its own. A pass reads up to three arrays a, b and c,
// and writes `out`. It may also flag elements, of which the host learns the first.

#ifndef KERNEL_DIALECT
#include "kernels/arrays/elements/element.h"
#include "kernels/arrays/elements/wide_integers.h"
#include "kernels/formula/cells/cell.h"
namespace quern::arrays {
using formula::content_of, formula::error, formula::ERROR_NUM, formula::is_logical,
    formula::is_number, formula::is_text;
#endif

enum {
  PASS_IOTA,     // p + i * q
  PASS_RANDOM,   // From the seed p. Integers are q plus at most r; others are q + r * [0, 1).
  PASS_SLICE,    // a[p + i * q]
  PASS_FINISH,   // finished(FOLD_ADD, a[i])
  PASS_ENCODE,   // key_of(a[i]) ^ p. Flags an element that decoding would change.
  PASS_DECODE,   // element_of(a[i] ^ p)
  PASS_CONVERT,  // Flags an element that does not fit.
  PASS_GATHER,   // a[b[i]], where a has p elements. Flags a bad index.
  PASS_CLAIM,    // Each of the p elements of `out` gets 1 + the last i whose b[i] names it. Flags a
                 // bad index.
  PASS_PICK,     // What b[i] claims from c, or else a[i].
  PASS_BOUND,    // How many of the p elements of a are below b[i], or with q no greater.
  PASS_EDGES,    // Whether a[i] starts a run of equal elements, or with q ends one. a has p.
  PASS_PLACE,  // Packs the elements at which the running count b rises, and from p to q the others.
  PASS_BIN,    // Which of p equal bins from q to r holds a[i], or p.
  PASS_LIMBS,  // The sum of limb p over the i-th r of the q integers of a.
  PASS_PRODUCT_LIMBS,  // The same for their products with those of b.
  PASS_TO_CELLS,       // Flags an integer that no double equals.
  PASS_FROM_CELLS,     // Logicals become 0 and 1, or with p a u32 says which cells are true. Flags
                       // text.
  FLAG_DESCENT,        // a[i] is below the one before.
  FLAG_EQUAL,          // a[i] equals b[0].
  FLAG_NOT_FINITE,     // With p, only infinities.
  FLAG_LARGE,          // The integer a[i], or with r b[i], is further than p from 0.
  FLAG_OVERFLOW,  // The scan b of a by the fold p overflows at i. With q it is exclusive, and with
                  // r the u32s of c say where it starts anew.
  FLAG_WRAPPED,   // a[i] is not the true result of the fold p, of which b[i] is an estimate.
  PASS_KINDS,
};

typedef struct {
  int kind;
  int a_type, b_type, out_type;  // c has the type of a.
  u64 p, q, r;
  GLOBAL const void* a;
  GLOBAL const void* b;
  GLOBAL const void* c;
  GLOBAL void* out;
} Pass;

// The output function of SplitMix64.
FUNCTION u64 scramble(u64 x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9UL;
  x = (x ^ x >> 27) * 0x94D049BB133111EBUL;
  return x ^ x >> 31;
}

FUNCTION u64 random_element(Pass pass, u64 index) {
  const u64 golden = 0x9E3779B97F4A7C15UL;
  u64 bits = scramble(scramble(pass.p) + (index + 1) * golden);
  if (is_float(pass.out_type)) {
    const double unit = pass.out_type == F32 ? (bits >> 40) * 0x1p-24 : (bits >> 11) * 0x1p-53;
    return to_float(pass.out_type, fma(unit, double_of(pass.r), double_of(pass.q)));
  }
  // Drawing again leaves no bias, as a remainder would.
  const u64 mask = ~(u64)0 >> (63 - highest_one_u64(pass.r | 1));
  while ((bits & mask) > pass.r) bits = scramble(bits + golden);
  return pass.q + (bits & mask);
}

// Floats are rounded toward zero on their way to integers.
FUNCTION bool convert_element(int from, int to, u64* bits) {
  if (is_float(to)) {
    if (to == F32 && !is_float(from)) {  // Through a double, it would round twice.
      *bits = bits_of_float(is_signed(from) ? (float)(i64)widened(from, *bits) : (float)*bits);
    } else if (from != to) {
      *bits = is_nan(from, *bits) ? nan_bits(to) : to_float(to, to_double(from, *bits));
    }
    return true;
  }
  const u64 greatest = identity(FOLD_LEAST, to);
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

FUNCTION u64 sum_limbs(Pass pass, u64 first, u64 end) {
  const int type = pass.a_type;
  u64 sum = 0;
  for (u64 i = first; i < end; ++i) {
    const u64 bits = load(pass.a, type, i);
    sum += pass.kind == PASS_LIMBS ? limb_of(type, bits, pass.p)
                                   : limb_of_product(type, bits, load(pass.b, type, i), pass.p);
  }
  return sum;
}

// Returns whether the element is flagged.
FUNCTION bool run_pass(Pass pass, u64 i) {
  const int type = pass.a_type;
  const bool reads_a_at_i = pass.kind > PASS_SLICE && pass.kind != PASS_GATHER &&
                            pass.kind != PASS_CLAIM && pass.kind != PASS_BOUND;
  u64 bits = reads_a_at_i ? load(pass.a, type, i) : 0;
  bool is_flagged = false;
  switch (pass.kind) {
    case PASS_IOTA:
      if (!is_float(pass.out_type)) {
        bits = pass.p + i * pass.q;
      } else {  // Without a step, even a NaN or -0.0 stays as it is.
        const double start = double_of(pass.p);
        bits = to_float(pass.out_type, pass.q ? fma((double)i, double_of(pass.q), start) : start);
        bits = finished(FOLD_ADD, pass.out_type, bits);
      }
      break;
    case PASS_RANDOM:
      bits = random_element(pass, i);
      break;
    case PASS_SLICE:
      bits = load(pass.a, type, pass.p + i * pass.q);
      break;
    case PASS_FINISH:
      bits = finished(FOLD_ADD, type, bits);
      break;
    case PASS_ENCODE:
      is_flagged = element_of(type, key_of(type, bits)) != bits;
      bits = key_of(type, bits) ^ pass.p;
      break;
    case PASS_DECODE:
      bits = element_of(pass.out_type, bits ^ pass.p);
      break;
    case PASS_CONVERT:
      is_flagged = !convert_element(type, pass.out_type, &bits);
      break;
    case PASS_GATHER:
    case PASS_CLAIM: {
      const u64 index = widened(pass.b_type, load(pass.b, pass.b_type, i));
      if (index >= pass.p) return true;
      if (pass.kind == PASS_CLAIM) {
        atomic_max_u32((GLOBAL u32*)pass.out + index, (u32)i + 1);
        return false;
      }
      bits = load(pass.a, type, index);
      break;
    }
    case PASS_PICK: {
      const u64 claim = load(pass.b, U32, i);
      if (claim != 0) bits = load(pass.c, type, claim - 1);
      break;
    }
    case PASS_BOUND:
      bits = count_below(pass.a, type, pass.p, key_of(type, load(pass.b, type, i)), pass.q);
      break;
    case PASS_EDGES: {
      const u64 neighbour = pass.q ? i + 1 : i - 1;
      bits =
          neighbour >= pass.p || key_of(type, load(pass.a, type, neighbour)) != key_of(type, bits);
      break;
    }
    case PASS_PLACE: {
      const u64 before = i == 0 ? 0 : load(pass.b, U32, i - 1);
      const u64 place = load(pass.b, U32, i) > before ? before : pass.p + i - before;
      if (place < pass.q) store(pass.out, type, place, bits);
      return false;
    }
    case PASS_BIN: {
      const double x = to_double(type, bits), low = double_of(pass.q), high = double_of(pass.r);
      bits =
          x >= low && x < high ? min((u64)((x - low) * pass.p / (high - low)), pass.p - 1) : pass.p;
      break;
    }
    case PASS_LIMBS:
    case PASS_PRODUCT_LIMBS:
      bits = sum_limbs(pass, i * pass.r, min((i + 1) * pass.r, pass.q));
      break;
    case PASS_TO_CELLS: {
      u64 cell = bits_of(to_double(type, bits));
      if (is_not_finite(type, bits)) cell = bits_of(error(ERROR_NUM));
      u64 back = cell;
      is_flagged =
          !is_float(type) && !(convert_element(F64, type, &back) && back == widened(type, bits));
      bits = cell;
      break;
    }
    case PASS_FROM_CELLS: {
      double cell = double_of(bits);
      is_flagged = is_text(cell);
      if (is_logical(cell)) cell = content_of(cell);
      bits = pass.p ? (u64)(is_number(cell) && cell != 0) : bits_of(cell);
      break;
    }
    case FLAG_DESCENT:
      return i > 0 && key_of(type, bits) < key_of(type, load(pass.a, type, i - 1));
    case FLAG_EQUAL:
      return key_of(type, bits) == key_of(type, load(pass.b, type, 0));
    case FLAG_LARGE:
      return distance_from_zero(type, bits) > pass.p ||
             (pass.r && distance_from_zero(type, load(pass.b, type, i)) > pass.p);
    case FLAG_OVERFLOW:
      if (i == 0 || (pass.r && load(pass.c, U32, i))) return false;
      return overflows(pass.p, type, load(pass.b, type, i - 1), load(pass.a, type, i - pass.q));
    case FLAG_WRAPPED:
      return has_wrapped(pass.p, type, bits, load(pass.b, U64, i));
    default:
      return is_not_finite(type, bits) && !(pass.p && is_nan(type, bits));
  }
  store(pass.out, pass.out_type, i, bits);
  return is_flagged;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::arrays
#endif
