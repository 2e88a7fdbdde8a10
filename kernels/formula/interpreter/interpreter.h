#pragma once

// Evaluates any formula for one cell, on the host. It defines the language, and computes whatever
// the batch executors cannot: recurrences, text, arrays and single cells.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "kernels/formula/interpreter/aggregator.h"
#include "kernels/formula/interpreter/conditional_aggregator.h"
#include "kernels/formula/interpreter/grid_reader.h"
#include "kernels/formula/interpreter/matcher.h"
#include "kernels/formula/interpreter/order_statistics.h"

namespace quern::formula {

class Interpreter {
 public:
  explicit Interpreter(Grid& grid);

  GridReader& reader() { return reader_; }

  // The value of a node in one row. Discard it if the reader has been interrupted.
  double Evaluate(const Group& group, uint32_t node, int64_t row);

  // Frees the results that were cached for a group's other rows.
  void DropCache(const Group& group) { caches_.erase(&group); }

 private:
  // A node's results from earlier evaluations.
  struct NodeCache {
    Operand result;
    int64_t row = 0;  // The row that `result` is for, or 0 if there is none.
    // Set if the node is memoised: the nodes of the cells whose values are the key of `by_inputs`.
    std::optional<std::vector<uint32_t>> inputs;
    absl::flat_hash_map<RowIndex::Keys, double> by_inputs;
  };

  using Arguments = absl::InlinedVector<Operand, 4>;

  Operand Result(uint32_t index);
  double ValueOf(uint32_t index) { return reader_.FirstValue(Result(index)); }
  Operand ComputeMemoized(const Node& node, NodeCache& cache);
  Operand Compute(const Node& node);
  Operand Lift(const Function& function, const Arguments& arguments);
  Operand Call(const Function& function, std::span<const Operand> arguments);
  double CallSeries(const Function& function, std::span<const Operand> arguments);
  Operand List(std::span<const Operand> arguments);
  double Join(std::span<const Operand> arguments);

  GridReader reader_;
  Aggregator aggregator_{reader_};
  ConditionalAggregator conditional_aggregator_{reader_};
  Matcher matcher_{reader_};
  OrderStatistics order_statistics_{reader_};
  int64_t last_row_ = kSheetRows;
  absl::node_hash_map<const Group*, std::vector<NodeCache>> caches_;

  // The evaluation in progress.
  const Formula* formula_ = nullptr;
  std::span<NodeCache> cache_;
  int64_t row_ = 0;
};

}  // namespace quern::formula
