#pragma once

// Aggregates runs of items in logarithmic time. It is like the tree of aggregate_tree.h, but
// computes each node when a run first covers it, so it also serves a column that is still being
// computed.

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "base/work_context.h"
#include "kernels/formula/functions/accumulator.h"

namespace quern::formula {

class LazyAggregateTree {
 public:
  using Item = absl::FunctionRef<Accumulator(int64_t index)>;

  // Aggregates the items with indexes in [first, end). No index may be negative, and no item that
  // has been read may change.
  Accumulator Run(int aggregate, int64_t first, int64_t end, Item item) {
    Accumulator accumulator = empty_accumulator();
    while (first < end) {
      int64_t size = 1;
      while (first % (size * kFanOut) == 0 && first + size * kFanOut <= end) size *= kFanOut;
      accumulator = merge_accumulators(aggregate, accumulator, Entry(aggregate, first, size, item));
      first += size;
    }
    return accumulator;
  }

 private:
  static constexpr int64_t kFanOut = 8;

  Accumulator Entry(int aggregate, int64_t first, int64_t size, Item item) {
    if (size == 1) return item(first);
    if (const auto known = entries_.find({first, size}); known != entries_.end())
      return known->second;
    Accumulator accumulator = empty_accumulator();
    for (int64_t part = first; part < first + size; part += size / kFanOut) {
      YieldAfter();
      accumulator =
          merge_accumulators(aggregate, accumulator, Entry(aggregate, part, size / kFanOut, item));
    }
    return entries_[{first, size}] = accumulator;
  }

  absl::flat_hash_map<std::pair<int64_t, int64_t>, Accumulator> entries_;
};

}  // namespace quern::formula
