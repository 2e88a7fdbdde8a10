// Gates, adders and outer-totalistic rules on SIMD vectors in which every bit is a cell. Highway
// compiles this once for each instruction set.

#if defined(QUERN_LIFE_LOGIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUERN_LIFE_LOGIC_INL_H
#undef QUERN_LIFE_LOGIC_INL_H
#else
#define QUERN_LIFE_LOGIC_INL_H
#endif

#include <array>

#include "hwy/highway.h"
#include "kernels/life/simd/cpu_rule.h"

HWY_BEFORE_NAMESPACE();
namespace quern::life::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

inline constexpr bool kHasLogic3 = true;

template <unsigned kTable, typename V>
HWY_INLINE V Logic3(V a, V b, V c) {
  return V{_mm512_ternarylogic_epi64(a.raw, b.raw, c.raw, kTable)};
}

#else

inline constexpr bool kHasLogic3 = false;

// Expands on the first input: f = f0 XOR (first AND (f0 XOR f1)). Constant terms fold away.
template <unsigned kTable, typename V, typename... Rest>
HWY_INLINE V Logic3(V first, Rest... rest) {
  constexpr unsigned kHalf = 1 << sizeof...(Rest);
  constexpr unsigned kIfClear = kTable % (1 << kHalf);
  constexpr unsigned kChange = kIfClear ^ kTable >> kHalf;
  if constexpr (sizeof...(Rest) == 0) {
    const V term = kChange != 0 ? first : hn::Zero(hn::DFromV<V>());
    return kIfClear != 0 ? hn::Not(term) : term;
  } else {
    return hn::Xor(Logic3<kIfClear>(rest...), hn::And(first, Logic3<kChange>(rest...)));
  }
}

#endif

template <typename V>
struct Sum {
  V ones;
  V twos;
};

template <typename V>
HWY_INLINE Sum<V> AddUp(V a, V b, V c) {
  if constexpr (kHasLogic3) return {Logic3<0x96>(a, b, c), Logic3<0xE8>(a, b, c)};
  const V differ = hn::Xor(a, b);
  return {hn::Xor(differ, c), hn::OrAnd(hn::And(a, b), differ, c)};
}

// The rule classes take the sums of the three rows, or the three columns, around each cell.
template <typename V>
struct ConwaysRule {
  HWY_INLINE V Next(Sum<V> a, Sum<V> b, Sum<V> c, V cells) const {
    if constexpr (kHasLogic3) {  // The circuit of dense/step.cl.
      const V p = Logic3<0xE8>(b.twos, c.ones, c.twos);
      const V q = Logic3<0xB2>(b.twos, c.ones, c.twos);
      const V r = Logic3<0xE8>(b.ones, c.ones, q);
      const V in_range = Logic3<0x16>(p, a.twos, Logic3<0xE8>(q, r, a.ones));
      return Logic3<0xC8>(cells, in_range, Logic3<0x96>(b.ones, c.ones, a.ones));
    }
    // If the nine cells sum to 3 the centre is alive next, and if they sum to 4 it is unchanged.
    const Sum<V> low = AddUp(a.ones, b.ones, c.ones);
    const Sum<V> high = AddUp(a.twos, b.twos, c.twos);
    const V twos = hn::Xor(low.twos, high.ones);
    const V fours = hn::Xor(high.twos, hn::And(low.twos, high.ones));
    return hn::BitwiseIfThenElse(low.ones, hn::AndNot(fours, twos),
                                 hn::And(cells, hn::AndNot(twos, fours)));
  }
};

// Looks up the sum of the nine cells in the rule's table, with a tree of bitwise selections.
template <typename V>
class TotalisticRule {
 public:
  explicit TotalisticRule(const CpuRule& rule) {
    const V none = hn::Zero(hn::DFromV<V>());
    for (size_t count = 0; const auto [if_dead, if_alive] : rule.by_count) {
      if_dead_[count] = if_dead ? hn::Not(none) : none;
      if_alive_[count++] = if_alive ? hn::Not(none) : none;
    }
  }

  HWY_INLINE V Next(Sum<V> a, Sum<V> b, Sum<V> c, V cells) const {
    const Sum<V> low = AddUp(a.ones, b.ones, c.ones);
    const Sum<V> high = AddUp(a.twos, b.twos, c.twos);
    std::array<V, 5> by_pairs;
    for (size_t i = 0; i < by_pairs.size(); ++i) {
      by_pairs[i] = Choose(low.ones, Entry(2 * i + 1, cells), Entry(2 * i, cells));
    }
    const V one_pair = hn::Xor(low.twos, high.ones);
    return Choose(one_pair, Choose(high.twos, by_pairs[3], by_pairs[1]),
                  Choose(low.twos, Choose(high.twos, by_pairs[4], by_pairs[2]),
                         Choose(high.twos, by_pairs[2], by_pairs[0])));
  }

 private:
  static HWY_INLINE V Choose(V condition, V if_set, V if_clear) {
    return hn::BitwiseIfThenElse(condition, if_set, if_clear);
  }

  HWY_INLINE V Entry(size_t count, V cells) const {
    return Choose(cells, if_alive_[count], if_dead_[count]);
  }

  std::array<V, 10> if_dead_;
  std::array<V, 10> if_alive_;
};

}  // namespace quern::life::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
