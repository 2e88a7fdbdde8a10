#pragma once

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "base/work_context.h"
#include "kernels/formula/functions/tally.h"

namespace quern::formula {

// Tallies of runs of items. Like the pyramid of pyramid.h, but each entry is made when a run first
// covers it, so it also serves a column that is still being computed.
class LazyPyramid {
 public:
  using Item = absl::FunctionRef<Tally(int64_t index)>;

  // Of the items from `first` up to `end`, none of which is negative or will change.
  Tally Run(int fold, int64_t first, int64_t end, Item item) {
    Tally tally = empty_tally();
    while (first < end) {
      int64_t size = 1;
      while (first % (size * kFanOut) == 0 && first + size * kFanOut <= end) size *= kFanOut;
      tally = merge_tallies(fold, tally, Entry(fold, first, size, item));
      first += size;
    }
    return tally;
  }

 private:
  static constexpr int64_t kFanOut = 8;

  Tally Entry(int fold, int64_t first, int64_t size, Item item) {
    if (size == 1) return item(first);
    if (const auto known = entries_.find({first, size}); known != entries_.end())
      return known->second;
    Tally tally = empty_tally();
    for (int64_t part = first; part < first + size; part += size / kFanOut) {
      YieldAfter();
      tally = merge_tallies(fold, tally, Entry(fold, part, size / kFanOut, item));
    }
    return entries_[{first, size}] = tally;
  }

  absl::flat_hash_map<std::pair<int64_t, int64_t>, Tally> entries_;
};

}  // namespace quern::formula
