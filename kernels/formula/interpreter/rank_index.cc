#include "kernels/formula/interpreter/rank_index.h"

#include <algorithm>
#include <bit>

#include "base/work_context.h"
#include "kernels/formula/cells/yielding_less.h"
#include "kernels/formula/functions/lookup.h"

namespace quern::formula {

RankIndex::RankIndex(ColumnRange range) : top_(range.top), end_(range.top + range.count) {
  std::vector<std::pair<double, int64_t>> sorted;
  for (int64_t i = 0; i < range.count; ++i) {
    YieldAfter();
    const double cell = item_at(range, i);
    if (is_number(cell)) sorted.emplace_back(cell, i);
    if (is_error(cell)) errors_.emplace_back(top_ + i, cell);
  }
  std::sort(sorted.begin(), sorted.end(), YieldingLess());
  std::vector<u64> ranks(range.count, ~u64{0});
  for (const auto& [number, place] : sorted) {
    YieldAfter();
    if (numbers_.empty() || numbers_.back() != number) numbers_.push_back(number);
    ranks[place] = numbers_.size() - 1;
  }
  for (u64 bit = std::bit_floor(numbers_.size()); bit != 0; bit /= 2) {
    YieldAfter(range.count);
    Level& level =
        levels_.emplace_back(Level{bit, 0, std::vector<Level::Word>(ranks.size() / 64 + 1)});
    for (size_t i = 0; i < ranks.size(); ++i)
      level.words[i / 64].bits |= u64{(ranks[i] & bit) != 0} << i % 64;
    for (size_t i = 1; i < level.words.size(); ++i) {
      level.words[i].ones_before =
          level.words[i - 1].ones_before + std::popcount(level.words[i - 1].bits);
    }
    level.zeros = std::stable_partition(ranks.begin(), ranks.end(),
                                        [&](u64 rank) { return (rank & bit) == 0; }) -
                  ranks.begin();
  }
}

int64_t RankIndex::Level::OnesBefore(int64_t place) const {
  const Word& word = words[place / 64];
  return word.ones_before + std::popcount(word.bits & ((u64{1} << place % 64) - 1));
}

int64_t RankIndex::CountBelow(int64_t top, int64_t end, double x, bool or_equal) const {
  const u64 rank = count_below(numbers_.data(), std::ssize(numbers_), x, or_equal);
  int64_t count = 0, first = top - top_, last = end - top_;
  for (const Level& level : levels_) {
    const bool bit = (rank & level.bit) != 0;
    if (bit) count += level.Follow(last, false) - level.Follow(first, false);
    first = level.Follow(first, bit);
    last = level.Follow(last, bit);
  }
  return count;
}

double RankIndex::Smallest(int64_t top, int64_t end, int64_t k) const {
  u64 rank = 0;
  int64_t first = top - top_, last = end - top_;
  for (const Level& level : levels_) {
    const int64_t zeros = level.Follow(last, false) - level.Follow(first, false);
    const bool bit = k >= zeros;
    if (bit) {
      k -= zeros;
      rank |= level.bit;
    }
    first = level.Follow(first, bit);
    last = level.Follow(last, bit);
  }
  return numbers_[rank];
}

double RankIndex::FirstError(int64_t top, int64_t end) const {
  const auto found = std::ranges::lower_bound(errors_, top, {}, &std::pair<int64_t, double>::first);
  return found != errors_.end() && found->first < end ? found->second : 0;
}

}  // namespace quern::formula
