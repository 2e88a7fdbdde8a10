#include "kernels/life/simd/gates.h"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/life/simd/gates.cc"
#include "hwy/foreach_target.h"  // Must come before the other Highway headers.
//
#include "kernels/life/simd/logic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quern::life::HWY_NAMESPACE {
namespace {

template <size_t kTable>
void ApplyGate(const uint8_t* a, const uint8_t* b, const uint8_t* c, size_t bytes,
               uint8_t* result) {
  const hn::CappedTag<uint8_t, 64> tag;
  for (size_t i = 0; i < bytes; i += hn::Lanes(tag)) {
    hn::StoreU(Logic3<kTable>(hn::LoadU(tag, a + i), hn::LoadU(tag, b + i), hn::LoadU(tag, c + i)),
               tag, result + i);
  }
}

template <size_t... kTables>
constexpr GateLoops kLoopsFor = {&ApplyGate<kTables>...};

template <size_t... kTables>
const GateLoops& LoopsFor(std::index_sequence<kTables...> /*tables*/) {
  return kLoopsFor<kTables...>;
}

}  // namespace

const GateLoops& GateLoopsWithVectors() { return LoopsFor(std::make_index_sequence<256>()); }

}  // namespace quern::life::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::life {

HWY_EXPORT(GateLoopsWithVectors);

const GateLoops& BestGateLoops() { return HWY_DYNAMIC_DISPATCH(GateLoopsWithVectors)(); }

}  // namespace quern::life
#endif
