// With four states, a SIMD vector holds one state of neighbouring patterns. Climbing a branch is
// then sixteen multiply-adds by scalars, and a tip is a permutation of its table's column. The
// slots are used as a stack, so nothing is ever copied, and they stay in the first level of cache.

#include <array>

#include "kernels/likelihood/machine/cpu_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/likelihood/machine/cpu_prune.cc"
#include "hwy/foreach_target.h"  // Must come before the other Highway headers.
//
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace quern::likelihood::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kStates = 4;
constexpr size_t kSlotSize = kStates * TILE_PATTERNS;

using Doubles = hn::CappedTag<double, 8>;
using Integers = hn::RebindToSigned<Doubles>;
using Vector = hn::Vec<Doubles>;
using StateVectors = std::array<Vector, kStates>;

constexpr Doubles kDoubles;
constexpr Integers kIntegers;
constexpr size_t kLanes = hn::MaxLanes(kDoubles);

HWY_INLINE StateVectors Load(const double* partials, size_t at) {
  StateVectors v;
  for (size_t i = 0; i < kStates; ++i) v[i] = hn::Load(kDoubles, partials + i * TILE_PATTERNS + at);
  return v;
}

HWY_INLINE void Store(const StateVectors& v, double* partials, size_t at) {
  for (size_t i = 0; i < kStates; ++i) hn::Store(v[i], kDoubles, partials + i * TILE_PATTERNS + at);
}

HWY_INLINE StateVectors Times(StateVectors v, const StateVectors& factors) {
  for (size_t i = 0; i < kStates; ++i) v[i] = hn::Mul(v[i], factors[i]);
  return v;
}

template <bool kStarts>
void ApplyTip(const double* table, size_t code_count, const u8* codes, double* partials) {
  const auto apply = [&](auto look_up) HWY_ATTR {
    for (size_t at = 0; at < TILE_PATTERNS; at += kLanes) {
      const auto bytes = hn::LoadU(hn::Rebind<u8, Doubles>(), codes + at);
      const StateVectors v =
          look_up(hn::BitCast(kIntegers, hn::PromoteTo(hn::RebindToUnsigned<Doubles>(), bytes)));
      Store(kStarts ? v : Times(v, Load(partials, at)), partials, at);
    }
  };

  u8 any_code = code_count - 1;
  if (code_count > kLanes) {
    any_code = 0;
    for (size_t at = 0; at < TILE_PATTERNS; ++at) any_code |= codes[at];
  }
  if (any_code < kLanes) {
    StateVectors columns;
    hn::LoadInterleaved4(kDoubles, table, columns[0], columns[1], columns[2], columns[3]);
    apply([&](hn::Vec<Integers> wide) HWY_ATTR {
      const auto indices = hn::IndicesFromVec(kDoubles, wide);
      StateVectors v;
      for (size_t i = 0; i < kStates; ++i) v[i] = hn::TableLookupLanes(columns[i], indices);
      return v;
    });
  } else {
    apply([&](hn::Vec<Integers> wide) HWY_ATTR {
      StateVectors v;
      for (size_t i = 0; i < kStates; ++i) {
        v[i] = hn::GatherIndex(kDoubles, table + i, hn::ShiftLeft<2>(wide));
      }
      return v;
    });
  }
}

// With `kJoins`, the result multiplies the slot below instead of replacing the vector.
template <bool kJoins>
void Climb(const double* table, double* partials) {
  std::array<StateVectors, kStates> matrix;
  for (size_t j = 0; j < kStates; ++j) {
    for (size_t i = 0; i < kStates; ++i) matrix[j][i] = hn::Set(kDoubles, table[j * kStates + i]);
  }
  double* const out = kJoins ? partials - kSlotSize : partials;
  for (size_t at = 0; at < TILE_PATTERNS; at += kLanes) {
    const StateVectors v = Load(partials, at);
    StateVectors above;
    for (size_t i = 0; i < kStates; ++i) {
      above[i] = hn::Mul(matrix[0][i], v[0]);
      for (size_t j = 1; j < kStates; ++j) above[i] = hn::MulAdd(matrix[j][i], v[j], above[i]);
    }
    Store(kJoins ? Times(above, Load(out, at)) : above, out, at);
  }
}

void Join(double* partials) {
  double* const out = partials - kSlotSize;
  for (size_t at = 0; at < TILE_PATTERNS; at += kLanes) {
    Store(Times(Load(partials, at), Load(out, at)), out, at);
  }
}

// Brings the greatest entry into [1/2, 1) by an exact power of two, which it adds to `powers`.
void Rescale(double* partials, std::array<i64, TILE_PATTERNS>& powers) {
  for (size_t at = 0; at < TILE_PATTERNS; at += kLanes) {
    const StateVectors v = Load(partials, at);
    const Vector greatest = hn::Max(hn::Max(v[0], v[1]), hn::Max(v[2], v[3]));
    const auto power =
        hn::Sub(hn::ShiftRight<52>(hn::BitCast(kIntegers, greatest)), hn::Set(kIntegers, 1022));
    const Vector factor =
        hn::BitCast(kDoubles, hn::ShiftLeft<52>(hn::Sub(hn::Set(kIntegers, 1023), power)));
    Store(Times(v, {factor, factor, factor, factor}), partials, at);
    hn::StoreU(hn::Add(hn::LoadU(kIntegers, &powers[at]), power), kIntegers, &powers[at]);
  }
}

}  // namespace

void Prune(const TileRun& run) {
  const Batch& batch = run.batch;
  std::array<i64, TILE_PATTERNS> powers{};
  double* top = run.vectors;
  for (const Step* step = run.steps; !(step->flags & STEP_ROOT); ++step) {
    const double* table = run.tables + size_t{step->table} * batch.table_rows * kStates;
    const u8* codes = run.codes + size_t{step->row} * batch.padded_patterns;
    const bool joins = step->flags & STEP_SLOT;
    if (step->flags & STEP_STORE) top += kSlotSize;
    if (step->flags & STEP_TIP) {
      (step->flags & STEP_START ? ApplyTip<true> : ApplyTip<false>)(table, batch.code_count, codes,
                                                                    top);
    } else if (step->flags & STEP_CLIMB) {
      (joins ? Climb<true> : Climb<false>)(table, top);
    } else if (joins) {
      Join(top);
    }
    if (joins) top -= kSlotSize;
    if (step->flags & STEP_RESCALE) Rescale(top, powers);
  }

  for (size_t at = 0; at < TILE_PATTERNS; ++at) {
    double sum = 0;
    for (size_t i = 0; i < kStates; ++i) sum += run.frequencies[i] * top[i * TILE_PATTERNS + at];
    run.report[size_t{REPORT_VALUE} * TILE_PATTERNS + at] = sum;
    run.report[size_t{REPORT_POWER} * TILE_PATTERNS + at] = powers[at];
  }
}

}  // namespace quern::likelihood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::likelihood {

HWY_EXPORT(Prune);

void PruneTile(const TileRun& run) { HWY_DYNAMIC_DISPATCH(Prune)(run); }

}  // namespace quern::likelihood
#endif
