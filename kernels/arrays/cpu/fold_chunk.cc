#include "kernels/arrays/cpu/fold_chunk.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/arrays/cpu/fold_chunk.cc"
#include "hwy/foreach_target.h"  // Must come before the other Highway headers.
//
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace quern::arrays::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <int Fold, typename Vector>
HWY_INLINE Vector Combine(Vector a, Vector b) {
  if constexpr (Fold == FOLD_SUM) {
    return hn::Add(a, b);
  } else if constexpr (Fold == FOLD_PRODUCT) {
    return hn::Mul(a, b);
  } else if constexpr (!hwy::IsFloat<hn::TFromV<Vector>>()) {
    return Fold == FOLD_MIN ? hn::Min(a, b) : hn::Max(a, b);
  } else if constexpr (Fold == FOLD_MIN) {  // A NaN is greater than any number.
    return hn::IfThenElse(hn::Or(hn::Lt(b, a), hn::IsNaN(a)), b, a);
  } else {
    return hn::IfThenElse(hn::Or(hn::Gt(b, a), hn::IsNaN(b)), b, a);
  }
}

template <int Fold, typename T>
u64 FoldLanes(int type, const T* elements, const T* factors, Chunk chunk) {
  using Word = hwy::MakeUnsigned<T>;
  constexpr hn::ScalableTag<T> kTag;
  const auto nothing = hn::Set(kTag, std::bit_cast<T>(static_cast<Word>(identity(Fold, type))));
  const auto terms = [&](size_t at) HWY_ATTR {
    const auto x = hn::LoadU(kTag, elements + at);
    return factors == nullptr ? x : hn::Mul(x, hn::LoadU(kTag, factors + at));
  };
  const size_t lanes = hn::Lanes(kTag);
  // Two independent accumulators hide the operation's latency.
  auto even = nothing, odd = nothing;
  size_t i = chunk.first;
  for (; i + 2 * lanes <= chunk.end; i += 2 * lanes) {
    even = Combine<Fold>(even, terms(i));
    odd = Combine<Fold>(odd, terms(i + lanes));
  }
  std::array<T, hn::MaxLanes(kTag)> partials{};
  hn::StoreU(Combine<Fold>(even, odd), kTag, partials.data());
  u64 total = identity(Fold, type);
  for (size_t lane = 0; lane < lanes; ++lane) {
    total = combine(Fold, type, total, std::bit_cast<Word>(partials[lane]));
  }
  for (; i < chunk.end; ++i) {
    u64 term = std::bit_cast<Word>(elements[i]);
    if (factors != nullptr)
      term = combine(FOLD_PRODUCT, type, term, std::bit_cast<Word>(factors[i]));
    total = combine(Fold, type, total, term);
  }
  return total;
}

// Signed integers add and multiply as unsigned ones, which wrap.
template <typename T, typename Wrapping = T>
u64 FoldAs(int fold, int type, const void* elements, const void* factors, Chunk chunk) {
  if (fold <= FOLD_PRODUCT) {
    return (fold == FOLD_SUM
                ? FoldLanes<FOLD_SUM, Wrapping>
                : FoldLanes<FOLD_PRODUCT, Wrapping>)(type, static_cast<const Wrapping*>(elements),
                                                     static_cast<const Wrapping*>(factors), chunk);
  }
  return (fold == FOLD_MIN
              ? FoldLanes<FOLD_MIN, T>
              : FoldLanes<FOLD_MAX, T>)(type, static_cast<const T*>(elements), nullptr, chunk);
}

}  // namespace

u64 FoldInVectors(int fold, int type, const void* elements, const void* factors, Chunk chunk) {
  constexpr std::array kByType = {FoldAs<i32, u32>, FoldAs<u32>, FoldAs<float>,
                                  FoldAs<i64, u64>, FoldAs<u64>, FoldAs<double>};
  return kByType[type](fold, type, elements, factors, chunk);
}

}  // namespace quern::arrays::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::arrays {

HWY_EXPORT(FoldInVectors);

u64 FoldChunk(int fold, int type, const void* elements, const void* factors, Chunk chunk) {
  return HWY_DYNAMIC_DISPATCH(FoldInVectors)(fold, type, elements, factors, chunk);
}

}  // namespace quern::arrays
#endif
