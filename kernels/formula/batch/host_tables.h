#pragma once

// Builds on the host what all the rows of a group share: hash tables, sorted ranges and aggregate
// trees.

#include <span>
#include <vector>

#include "backends/cpu/cpu.h"
#include "kernels/formula/batch/batch_plan.h"
#include "kernels/formula/functions/aggregate_tree.h"
#include "kernels/formula/functions/lookup.h"
#include "kernels/formula/interpreter/order_statistics.h"

namespace quern::formula {

// A hash table in the layout that probe() in lookup.h reads.
struct KeyTable {
  u32 mask() const { return slots - 1; }

  std::vector<KeyEntry> entries;
  size_t slots = 0;
};

// For a kHashLookup or kGroupBy step.
absl::StatusOr<KeyTable> BuildKeyTable(Grid& grid, ThreadPool& threads, const Step& step,
                                       std::span<const double> constants, const Function& function);

// Cuts a range down to the rows that its column holds. The others are blank.
Rect UsedPart(Grid& grid, Rect range);

absl::StatusOr<SortedNumbers> SortNumbers(Grid& grid, const Rect& range);

absl::StatusOr<ColumnPair> ColumnPairOnHost(Grid& grid, const TermSource& source);
size_t AggregateTreeBytes(int aggregate, const ColumnPair& columns);
absl::StatusOr<HostBuffer> BuildAggregateTree(ThreadPool& threads, int aggregate,
                                              const ColumnPair& columns);

}  // namespace quern::formula
