#pragma once

// Evaluates RANK, PERCENTILE, SMALL and LARGE for the interpreter, from sorted copies of recent
// ranges or from a RankIndex.

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "kernels/formula/interpreter/grid_reader.h"
#include "kernels/formula/interpreter/rank_index.h"
#include "kernels/formula/interpreter/row_index.h"

namespace quern::formula {

struct SortedNumbers {
  explicit SortedNumbers(std::vector<double> cells);

  std::vector<double> numbers;
  double first_error = 0;
};

class OrderStatistics {
 public:
  explicit OrderStatistics(GridReader& reader) : reader_(reader) {}

  double Statistic(int order, const Operand& values, double argument);

 private:
  struct CacheEntry {
    IndexPolicy policy;
    std::optional<RankIndex> index;
  };

  // Returns null until the column has been scanned often enough to pay for an index.
  const RankIndex* IndexFor(const Rect& column, int64_t top, int64_t end);

  GridReader& reader_;
  std::map<ColumnId, CacheEntry> indexes_;
  std::deque<std::pair<Operand, SortedNumbers>> recent_;
};

}  // namespace quern::formula
