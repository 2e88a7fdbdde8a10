// The whole machine of layout.h. A tile's vectors lie as [pattern][state], so a tip is a row of its
// table, and a climb is a matrix product whose table is read once for the whole tile.

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/likelihood/machine/cpu_kernels.h"
#include "kernels/likelihood/machine/mixing.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/likelihood/machine/cpu_walk.cc"
#include "hwy/foreach_target.h"  // Must come before the other Highway headers.
//
#include "hwy/contrib/math/math-inl.h"
#include "kernels/likelihood/machine/cpu_product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quern::likelihood::HWY_NAMESPACE {
namespace {

template <bool kNarrow, bool kLogarithms>
class Walker {
 public:
  explicit Walker(const TileRun& run) : run_(run), rows_{run.batch.states} {}

  void Run() {
    const Batch& batch = run_.batch;
    for (const Step& step : std::span(run_.steps, batch.step_count)) {
      const double* table = run_.tables + size_t{step.table} * batch.table_rows * stride();
      double* const slot = VectorAt(kSpareVectors + step.slot);
      if (step.flags & STEP_STORE) Store(slot);
      if (step.flags & STEP_START) accumulator_ = nullptr;
      if (step.flags & STEP_TIP) {
        const u8* codes = run_.codes + size_t{step.row} * batch.padded_patterns;
        MultiplyBy<true>([&](size_t pattern) { return table + codes[pattern] * stride(); });
      }
      if (step.flags & STEP_CLIMB) Climb(table);
      if (step.flags & STEP_SLOT) MultiplyBySlot(slot);
      if (step.flags & STEP_FREQUENCIES) MultiplyBy<true>([&](size_t) { return run_.frequencies; });
      if (!kLogarithms && (step.flags & STEP_RESCALE)) Rescale();
      if (step.flags >= STEP_TOTAL) Report(step);
    }
  }

 private:
  using Tag = Rows<kNarrow>::Tag;
  using Vector = hn::Vec<Tag>;
  using TileValues = std::array<double, TILE_PATTERNS>;

  static constexpr Tag kTag{};
  static constexpr size_t kLanes = Rows<kNarrow>::kLanes;

  size_t stride() const { return rows_.stride(); }
  size_t states() const { return rows_.states(); }
  double* VectorAt(size_t index) const { return run_.vectors + index * TILE_PATTERNS * stride(); }

  // Where the next result may go: over the accumulator, unless that is a slot.
  double* Target() const { return VectorAt(accumulator_ == VectorAt(1) ? 1 : 0); }
  double* Spare() const { return VectorAt(accumulator_ == VectorAt(0) ? 1 : 0); }

  static Vector Log(Vector x) {
    return hn::IfThenElse(hn::Gt(x, hn::Zero(kTag)), hn::Log(kTag, x), hn::Set(kTag, IMPOSSIBLE));
  }

  static Vector Exp(Vector x) {
    const auto matters = hn::Gt(x, hn::Set(kTag, -700));
    return hn::IfThenElseZero(matters, hn::Exp(kTag, hn::IfThenElseZero(matters, x)));
  }

  // Writes change(pattern, state) to `out`, which becomes the accumulator.
  template <typename Change>
  HWY_INLINE void Fill(double* out, Change change) {
    for (size_t pattern = 0; pattern < TILE_PATTERNS; ++pattern) {
      for (size_t at = 0; at < states(); at += kLanes) {
        hn::Store(change(pattern, at), kTag, out + pattern * stride() + at);
      }
    }
    accumulator_ = out;
  }

  HWY_INLINE Vector Load(const double* vectors, size_t pattern, size_t at) const {
    return hn::Load(kTag, vectors + pattern * stride() + at);
  }

  template <typename Combine>
  HWY_INLINE Vector Fold(const double* vectors, size_t pattern, Combine combine) const {
    Vector result = Load(vectors, pattern, 0);
    for (size_t at = kLanes; at < states(); at += kLanes) {
      result = combine(result, Load(vectors, pattern, at));
    }
    return result;
  }

  HWY_INLINE double Greatest(const double* vectors, size_t pattern) const {
    return hn::ReduceMax(
        kTag, Fold(vectors, pattern, [](Vector a, Vector b) HWY_ATTR { return hn::Max(a, b); }));
  }

  HWY_INLINE double Sum(const double* vectors, size_t pattern) const {
    return hn::ReduceSum(
        kTag, Fold(vectors, pattern, [](Vector a, Vector b) HWY_ATTR { return hn::Add(a, b); }));
  }

  void Store(double* slot) {
    if (accumulator_ != slot) std::copy_n(accumulator_, TILE_PATTERNS * stride(), slot);
  }

  // `kPlain` says that the rows are not logarithms, even if the accumulator is.
  template <bool kPlain, typename RowOf>
  void MultiplyBy(RowOf row_of) {
    const auto factor = [&](size_t pattern, size_t at) HWY_ATTR {
      const Vector row = hn::LoadU(kTag, row_of(pattern) + at);
      return kLogarithms && kPlain ? Log(row) : row;
    };
    const double* const old = accumulator_;
    if (old == nullptr) return Fill(Target(), factor);
    Fill(Target(), [&](size_t pattern, size_t at) HWY_ATTR {
      return kLogarithms ? hn::Add(Load(old, pattern, at), factor(pattern, at))
                         : hn::Mul(Load(old, pattern, at), factor(pattern, at));
    });
  }

  void MultiplyBySlot(const double* slot) {
    if (accumulator_ == nullptr) {
      accumulator_ = slot;
    } else {
      MultiplyBy<false>([&](size_t pattern) { return slot + pattern * stride(); });
    }
  }

  // Makes the accumulator plain numbers relative to the greatest, whose logarithms it returns.
  TileValues LeaveLogarithms(double* out) {
    TileValues offsets;
    const double* const old = accumulator_;
    for (size_t pattern = 0; pattern < TILE_PATTERNS; ++pattern) {
      const double greatest = Greatest(old, pattern);
      offsets[pattern] = greatest == IMPOSSIBLE ? 0 : greatest;
    }
    Fill(out, [&](size_t pattern, size_t at) HWY_ATTR {
      return Exp(hn::Sub(Load(old, pattern, at), hn::Set(kTag, offsets[pattern])));
    });
    return offsets;
  }

  void Climb(const double* table) {
    TileValues offsets;
    if constexpr (kLogarithms) offsets = LeaveLogarithms(Target());
    double* const out = Spare();
    rows_.Multiply(accumulator_, TILE_PATTERNS, table, out);
    accumulator_ = out;
    if constexpr (kLogarithms) {
      Fill(out, [&](size_t pattern, size_t at) HWY_ATTR {
        return hn::Add(Log(Load(out, pattern, at)), hn::Set(kTag, offsets[pattern]));
      });
    }
  }

  // Brings the greatest entry into [1/2, 1) by an exact power of two.
  void Rescale() {
    TileValues factors;
    const double* const old = accumulator_;
    for (size_t pattern = 0; pattern < TILE_PATTERNS; ++pattern) {
      const i64 power = static_cast<i64>(bits_of(Greatest(old, pattern)) >> 52) - 1022;
      factors[pattern] = double_of(static_cast<u64>(1023 - power) << 52);
      powers_[pattern] += power;
    }
    Fill(Target(), [&](size_t pattern, size_t at) HWY_ATTR {
      return hn::Mul(Load(old, pattern, at), hn::Set(kTag, factors[pattern]));
    });
  }

  // Does the steps from STEP_TOTAL on.
  void Report(const Step& step) {
    const double* const kept = accumulator_;
    TileValues offsets{};
    if constexpr (kLogarithms) offsets = LeaveLogarithms(Spare());
    const double* const plain = std::exchange(accumulator_, kept);
    TileValues totals;
    for (size_t i = 0; i < TILE_PATTERNS; ++i) totals[i] = Sum(plain, i);
    if (step.flags & STEP_TOTAL) {
      for (size_t i = 0; i < TILE_PATTERNS; ++i) shares_[i] = totals[i] > 0 ? 1 / totals[i] : 0;
      if constexpr (kLogarithms) share_offsets_ = offsets;
    }

    const auto row = [&](size_t index) { return run_.report + index * TILE_PATTERNS; };
    if (step.flags & STEP_ROOT) {
      std::ranges::copy(totals, row(REPORT_VALUE));
      for (size_t i = 0; i < TILE_PATTERNS; ++i) {
        row(REPORT_POWER)[i] = kLogarithms ? offsets[i] * M_LOG2E : powers_[i];
      }
    }
    for (size_t state = 0; (step.flags & STEP_MARGINAL) && state < run_.batch.states; ++state) {
      for (size_t i = 0; i < TILE_PATTERNS; ++i) {
        row(step.row + state)[i] = plain[i * stride() + state] * shares_[i];
      }
    }
    if (step.flags & STEP_SLOPE) {
      const double speed = run_.speed;
      for (size_t i = 0; i < TILE_PATTERNS; ++i) {
        double ratio = totals[i] * shares_[i];
        if (kLogarithms && ratio > 0) ratio *= std::exp(offsets[i] - share_offsets_[i]);
        row(step.row)[i] = speed > 0 ? speed * (ratio - 1) : 0;
      }
    }
  }

  const TileRun& run_;
  const Rows<kNarrow> rows_;
  // One of the spare vectors; or a slot, until something changes it; or null for all ones.
  const double* accumulator_ = nullptr;
  std::array<i64, TILE_PATTERNS> powers_{};
  // The inverses of the totals that are remembered, and their logarithms' offsets.
  TileValues shares_{};
  TileValues share_offsets_{};
};

template <bool kNarrow>
void WalkWith(const TileRun& run) {
  if (run.uses_logarithms) {
    Walker<kNarrow, true>(run).Run();
  } else {
    Walker<kNarrow, false>(run).Run();
  }
}

}  // namespace

void Walk(const TileRun& run) { (run.batch.stride == 4 ? WalkWith<true> : WalkWith<false>)(run); }

}  // namespace quern::likelihood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::likelihood {

HWY_EXPORT(Walk);

void WalkTile(const TileRun& run) { HWY_DYNAMIC_DISPATCH(Walk)(run); }

}  // namespace quern::likelihood
#endif
