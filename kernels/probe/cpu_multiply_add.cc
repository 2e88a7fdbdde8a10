// Eight vectors go through the loop together, which hides the latency of a multiplication.

#include "kernels/probe/multiply_add.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/probe/cpu_multiply_add.cc"
#include "hwy/foreach_target.h"  // Must come before the other Highway headers.
//
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace quern::probe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kVectors = 8;

// Integers ignore `factor`, and are multiplied by themselves.
template <typename T>
HWY_INLINE void IterateVectors(T* values, uint32_t rounds, T factor) {
  const hn::CappedTag<T, kGroupSize / kVectors> lanes;
  for (size_t first = 0; first < kGroupSize; first += kVectors * hn::Lanes(lanes)) {
    hn::Vec<decltype(lanes)> vectors[kVectors];
    for (size_t i = 0; i < kVectors; ++i) {
      vectors[i] = hn::LoadU(lanes, values + first + i * hn::Lanes(lanes));
    }
    for (uint32_t round = 0; round < rounds; ++round) {
      HWY_UNROLL(8)
      for (auto& x : vectors) {
        x = hn::MulAdd(x, hwy::IsFloat<T>() ? hn::Set(lanes, factor) : x, hn::Set(lanes, kAddend));
      }
    }
    for (size_t i = 0; i < kVectors; ++i) {
      hn::StoreU(vectors[i], lanes, values + first + i * hn::Lanes(lanes));
    }
  }
}

}  // namespace

void IterateIntegers(uint32_t* values, uint32_t rounds) { IterateVectors(values, rounds, 0U); }

void IterateDoubles(double* values, uint32_t rounds, double factor) {
  IterateVectors(values, rounds, factor);
}

}  // namespace quern::probe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::probe {

HWY_EXPORT(IterateIntegers);
HWY_EXPORT(IterateDoubles);

void IterateGroup(uint32_t* values, uint32_t rounds) {
  HWY_DYNAMIC_DISPATCH(IterateIntegers)(values, rounds);
}

void IterateGroup(double* values, uint32_t rounds, double factor) {
  HWY_DYNAMIC_DISPATCH(IterateDoubles)(values, rounds, factor);
}

}  // namespace quern::probe
#endif
