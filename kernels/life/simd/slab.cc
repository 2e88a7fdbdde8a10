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

HWY_INLINE Bits LeftNeighbours(const uint64_t* words) {
  const Bits cells = hn::Load(kWords, words);
  return hn::Or(hn::Add(cells, cells), hn::ShiftRight<63>(hn::LoadU(kWords, words - 1)));
}

HWY_INLINE Bits RightNeighbours(const uint64_t* words) {
  return hn::Or(hn::ShiftRight<1>(hn::Load(kWords, words)),
                hn::ShiftLeft<63>(hn::LoadU(kWords, words + 1)));
}

HWY_INLINE Sum<Bits> SumRow(const uint64_t* words) {
  return AddUp(LeftNeighbours(words), hn::Load(kWords, words), RightNeighbours(words));
}

// One generation of the rows from `first` to `end`.
struct Sweep {
  size_t from;  // The first plane of each.
  size_t to;
  size_t first;
  size_t end;
};

// Runs down a column of vectors, so each row's sum is computed once and serves three rows.
template <typename Rule>
void SweepInRegisters(const Rule rule, const Slab& slab, Sweep sweep) {
  const size_t pitch = slab.pitch;
  for (size_t x = 0; x < pitch; x += hn::Lanes(kWords)) {
    const Bits inside = hn::LoadU(kWords, &slab.inside_columns[x]);
    const uint64_t* from = slab.Row(sweep.from, sweep.first) + x;
    uint64_t* to = slab.Row(sweep.to, sweep.first) + x;
    Sum<Bits> above = SumRow(from - pitch);
    Sum<Bits> middle = SumRow(from);
    for (size_t y = sweep.first; y < sweep.end; ++y, from += pitch, to += pitch) {
      const Sum<Bits> below = SumRow(from + pitch);
      hn::Store(hn::And(inside, rule.Next(above, middle, below, hn::Load(kWords, from))), kWords,
                to);
      above = middle;
      middle = below;
    }
  }
}

void SweepByCircuit(const CpuCircuit& circuit, size_t planes, bool is_odd, const Slab& slab,
                    Sweep sweep) {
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
  // Nothing dies off the edge if nothing is born there, so only the first plane needs clearing.
  for (size_t x = 0; x < pitch; ++x) {
    const uint64_t inside = slab.inside_columns[x];
    if (inside == ~uint64_t{0}) continue;
    for (size_t y = sweep.first; y < sweep.end; ++y) slab.Row(sweep.to, y)[x] &= inside;
  }
}

}  // namespace

size_t StepSlabWithVectors(const CpuRule& rule, bool is_odd, size_t generations, const Slab& slab) {
  const size_t planes = rule.planes;
  Sweep sweep{.from = 0, .to = planes};
  for (size_t generation = 1; generation <= generations; ++generation, is_odd = !is_odd) {
    sweep.first = std::max(generation, slab.first_inside_row);
    sweep.end = std::min(slab.rows - generation, slab.end_inside_row);
    if (rule.circuit) {
      SweepByCircuit(*rule.circuit, planes, is_odd, slab, sweep);
    } else if (rule.is_conways) {
      SweepInRegisters(ConwaysRule<Bits>(), slab, sweep);
    } else {
      SweepInRegisters(CountingRule<Bits>(rule), slab, sweep);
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
