#pragma once

// Evaluates SUM, CORREL, SUMPRODUCT and the like for the interpreter. It keeps a lazy aggregate
// tree for each column that it meets in a long range.

#include <map>
#include <span>
#include <tuple>

#include "kernels/formula/functions/aggregate_tree.h"
#include "kernels/formula/interpreter/grid_reader.h"
#include "kernels/formula/interpreter/lazy_aggregate_tree.h"

namespace quern::formula {

class Aggregator {
 public:
  explicit Aggregator(GridReader& reader) : reader_(reader) {}

  double Aggregate(const Function& function, std::span<const Operand> arguments);
  double SumProduct(std::span<const Operand> factors);

 private:
  struct CacheEntry {
    int64_t offset = 0;  // How far the second column of a pair lies below the first.
    LazyAggregateTree tree;
  };

  double AggregatePairs(const Function& function, const Operand& xs, const Operand& ys);
  Accumulator OverRows(int aggregate, const Rect& xs, const Rect& ys);

  GridReader& reader_;
  std::map<std::tuple<int, ColumnId, ColumnId>, CacheEntry> cache_;
};

}  // namespace quern::formula
