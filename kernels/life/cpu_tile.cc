// Bit-sliced: a vector holds one bit of a count for each of its cells. The loop runs down a column
// of vectors, so each row's sideways sums are computed once and serve three rows from registers.

#include "kernels/life/cpu_tile.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/life/cpu_tile.cc"
#include "hwy/foreach_target.h"  // Must come before the other Highway headers.
//
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace quern::life::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<uint64_t, Tile::kFirstWord>;
using Bits = hn::Vec<Words>;

constexpr Words kWords;

HWY_INLINE Bits Choose(Bits condition, Bits if_set, Bits if_clear) {
  return hn::BitwiseIfThenElse(condition, if_set, if_clear);
}

struct TwoBitSum {
  Bits ones;
  Bits twos;
};

HWY_INLINE TwoBitSum Add(Bits a, Bits b, Bits c) {
  const Bits differ = hn::Xor(a, b);
  return {hn::Xor(differ, c), hn::OrAnd(hn::And(a, b), differ, c)};
}

// Each cell with its two side neighbours.
HWY_INLINE TwoBitSum SumRow(const uint64_t* words) {
  const Bits cells = hn::Load(kWords, words);
  return Add(hn::Or(hn::Add(cells, cells), hn::ShiftRight<63>(hn::LoadU(kWords, words - 1))), cells,
             hn::Or(hn::ShiftRight<1>(cells), hn::ShiftLeft<63>(hn::LoadU(kWords, words + 1))));
}

// The live cells of a 3 by 3 block, in binary.
struct BlockSum {
  Bits ones, twos, fours, eights;
};

// A block of 3 gives a live cell, and a block of 4 keeps one.
struct ConwaysRule {
  HWY_INLINE Bits Next(const BlockSum& block, Bits cells) const {
    const Bits two_or_three = hn::AndNot(block.fours, block.twos);
    const Bits four_or_five = hn::AndNot(block.twos, block.fours);
    return Choose(block.ones, two_or_three, hn::And(cells, four_or_five));
  }
};

// Looks the block up in the rule's table through a tree of selections.
class AnyRule {
 public:
  explicit AnyRule(Transition transition) {
    for (int block = 0; block < 10; ++block) {
      const uint64_t if_dead = transition.Next(false, block) ? ~uint64_t{0} : 0;
      const uint64_t if_alive = transition.Next(true, block) ? ~uint64_t{0} : 0;
      if_dead_[block] = hn::Set(kWords, if_dead);
      change_if_alive_[block] = hn::Set(kWords, if_dead ^ if_alive);
    }
  }

  HWY_INLINE Bits Next(const BlockSum& block, Bits cells) const {
    std::array<Bits, 5> by_pairs;
    for (size_t i = 0; i < by_pairs.size(); ++i) {
      by_pairs[i] = Choose(block.ones, Entry(2 * i + 1, cells), Entry(2 * i, cells));
    }
    return Choose(block.eights, by_pairs[4],
                  Choose(block.fours, Choose(block.twos, by_pairs[3], by_pairs[2]),
                         Choose(block.twos, by_pairs[1], by_pairs[0])));
  }

 private:
  HWY_INLINE Bits Entry(size_t block, Bits cells) const {
    return hn::Xor(if_dead_[block], hn::And(cells, change_if_alive_[block]));
  }

  std::array<Bits, 10> if_dead_;
  std::array<Bits, 10> change_if_alive_;
};

template <typename Rule>
const Tile::Rows& Step(const Rule& rule, size_t generations, Tile& tile) {
  for (size_t generation = 1; generation <= generations; ++generation) {
    const Tile::Rows& from = tile.buffers[(generation - 1) % 2];
    Tile::Rows& to = tile.buffers[generation % 2];
    const size_t first = std::max(generation, tile.first_inside_row);
    const size_t end = std::min(tile.rows - generation, tile.end_inside_row);
    for (size_t x = Tile::kFirstWord; x < Tile::kFirstWord + tile.words; x += hn::Lanes(kWords)) {
      const Bits inside = hn::Load(kWords, &tile.inside_columns[x]);
      TwoBitSum above = SumRow(&from[first - 1][x]);
      TwoBitSum middle = SumRow(&from[first][x]);
      for (size_t y = first; y < end; ++y) {
        const TwoBitSum below = SumRow(&from[y + 1][x]);
        const TwoBitSum low = Add(above.ones, middle.ones, below.ones);
        const TwoBitSum high = Add(above.twos, middle.twos, below.twos);
        const Bits carry = hn::And(low.twos, high.ones);
        const BlockSum block{low.ones, hn::Xor(low.twos, high.ones), hn::Xor(high.twos, carry),
                             hn::And(high.twos, carry)};
        hn::Store(hn::And(inside, rule.Next(block, hn::Load(kWords, &from[y][x]))), kWords,
                  &to[y][x]);
        above = middle;
        middle = below;
      }
    }
  }
  return tile.buffers[generations % 2];
}

}  // namespace

const Tile::Rows& StepTileWithVectors(Transition transition, size_t generations, Tile& tile) {
  return transition == Transition() ? Step(ConwaysRule(), generations, tile)
                                    : Step(AnyRule(transition), generations, tile);
}

}  // namespace quern::life::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::life {

HWY_EXPORT(StepTileWithVectors);

const Tile::Rows& StepTile(Transition transition, size_t generations, Tile& tile) {
  return HWY_DYNAMIC_DISPATCH(StepTileWithVectors)(transition, generations, tile);
}

}  // namespace quern::life
#endif
