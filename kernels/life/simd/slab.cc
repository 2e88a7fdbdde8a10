#include "kernels/life/simd/slab.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/life/simd/slab.cc"
#include "hwy/foreach_target.h"  // Must come before the other Highway headers.
//
#include "kernels/life/simd/logic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quern::life::HWY_NAMESPACE {
namespace {

using Words = hn::CappedTag<uint64_t, Slab::kVectorWords>;
using Bits = hn::Vec<Words>;

constexpr Words kWords;

// The low word of (high:low) >> kBits.
template <int kBits>
HWY_INLINE Bits Funnel(Bits low, Bits high) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  return Bits{_mm512_shrdi_epi64(low.raw, high.raw, kBits)};
#else
  return hn::Or(hn::ShiftRight<kBits>(low), hn::ShiftLeft<64 - kBits>(high));
#endif
}

HWY_INLINE Bits LeftNeighbours(const uint64_t* words) {
  return Funnel<63>(hn::LoadU(kWords, words - 1), hn::Load(kWords, words));
}

HWY_INLINE Bits RightNeighbours(const uint64_t* words) {
  return Funnel<1>(hn::Load(kWords, words), hn::LoadU(kWords, words + 1));
}

HWY_INLINE Sum<Bits> SumRow(const uint64_t* words) {
  return AddUp(LeftNeighbours(words), hn::Load(kWords, words), RightNeighbours(words));
}

// One generation of the rows from `first` to `end`.
struct RowSweep {
  size_t from;  // `from` and `to` index the first plane of the input and output.
  size_t to;
  size_t first;
  size_t end;
};

// Runs down a column of vectors, so each row's sum is computed once and serves three rows. Two rows
// at a time share some gates.
template <typename Rule>
HWY_INLINE void SweepColumn(const Rule& rule, const uint64_t* from, uint64_t* to, size_t pitch,
                            size_t rows, Bits inside) {
  const auto store = [&](size_t row, Bits cells)
                         HWY_ATTR { hn::Store(hn::And(inside, cells), kWords, to + row * pitch); };
  Sum<Bits> above = SumRow(from - pitch);
  Sum<Bits> upper = SumRow(from);
  for (; rows >= 2; rows -= 2, from += 2 * pitch, to += 2 * pitch) {
    const Sum<Bits> lower = SumRow(from + pitch);
    const Sum<Bits> below = SumRow(from + 2 * pitch);
    const Bits first = rule.Next(above, upper, lower, hn::Load(kWords, from));
    store(1, rule.Next(below, upper, lower, hn::Load(kWords, from + pitch)));
    store(0, first);
    above = lower;
    upper = below;
  }
  if (rows == 1) store(0, rule.Next(above, upper, SumRow(from + pitch), hn::Load(kWords, from)));
}

template <typename Rule>
void SweepInRegisters(const Rule rule, const Slab& slab, RowSweep sweep) {
  // Short enough that a column is still in L1 cache for the next one.
  constexpr size_t kBandRows = 16;
  for (size_t y = sweep.first; y < sweep.end; y += kBandRows) {
    for (size_t x = 0; x < slab.pitch; x += hn::Lanes(kWords)) {
      SweepColumn(rule, slab.Row(sweep.from, y) + x, slab.Row(sweep.to, y) + x, slab.pitch,
                  std::min(kBandRows, sweep.end - y), hn::LoadU(kWords, &slab.inside_columns[x]));
    }
  }
}

void SweepByCircuit(const CpuCircuit& circuit, size_t planes, bool is_odd, const Slab& slab,
                    RowSweep sweep) {
  const size_t pitch = slab.pitch;
  const size_t words = (sweep.end - sweep.first) * pitch;
  const uint64_t* centre = slab.Row(sweep.from, sweep.first - 1);
  uint64_t* left = slab.Row(2 * planes, 0);
  uint64_t* right = slab.Row(2 * planes + 1, 0);
  for (size_t i = 0; i < words + 2 * pitch; i += hn::Lanes(kWords)) {
    hn::Store(LeftNeighbours(centre + i), kWords, left + i);
    hn::Store(RightNeighbours(centre + i), kWords, right + i);
  }
  circuit.Run(is_odd, {left + pitch, centre + pitch, right + pitch, slab.Row(sweep.to, sweep.first),
                       words * sizeof(uint64_t), pitch * sizeof(uint64_t), sizeof(Slab::Plane)});
  // Cells outside the grid stay dead. If none is born none can be dying, so only the first plane
  // needs clearing.
  for (size_t x = 0; x < pitch; ++x) {
    const uint64_t inside = slab.inside_columns[x];
    if (inside == ~uint64_t{0}) continue;
    for (size_t y = sweep.first; y < sweep.end; ++y) slab.Row(sweep.to, y)[x] &= inside;
  }
}

}  // namespace

size_t StepSlabWithVectors(const CpuRule& rule, bool is_odd, size_t generations, const Slab& slab) {
  const size_t planes = rule.planes;
  RowSweep sweep{.from = 0, .to = planes};
  for (size_t generation = 1; generation <= generations; ++generation, is_odd = !is_odd) {
    sweep.first = std::max(generation, slab.first_inside_row);
    sweep.end = std::min(slab.rows - generation, slab.end_inside_row);
    if (rule.circuit) {
      SweepByCircuit(*rule.circuit, planes, is_odd, slab, sweep);
    } else if (rule.is_conways) {
      SweepInRegisters(ConwaysRule<Bits>(), slab, sweep);
    } else {
      SweepInRegisters(TotalisticRule<Bits>(rule), slab, sweep);
    }
    std::swap(sweep.from, sweep.to);
  }
  return sweep.from;
}

}  // namespace quern::life::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::life {

HWY_EXPORT(StepSlabWithVectors);

size_t StepSlab(const CpuRule& rule, bool is_odd, size_t generations, const Slab& slab) {
  return HWY_DYNAMIC_DISPATCH(StepSlabWithVectors)(rule, is_odd, generations, slab);
}

}  // namespace quern::life
#endif
