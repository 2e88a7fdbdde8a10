#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "kernels/formula/interpreter/rank_index.h"
#include "kernels/formula/interpreter/reader.h"
#include "kernels/formula/interpreter/row_index.h"

namespace quern::formula {

struct SortedNumbers {
  explicit SortedNumbers(std::vector<double> cells);

  std::vector<double> numbers;
  double first_error = 0;
};

// RANK, MEDIAN, SMALL and the like.
class Orders {
 public:
  explicit Orders(Reader& reader) : reader_(reader) {}

  double Statistic(int order, const Operand& values, double argument);

 private:
  struct Cached {
    Rent rent;
    std::optional<RankIndex> index;
  };

  // Null until the column has been asked about often enough.
  const RankIndex* IndexFor(const Rect& column, int64_t top, int64_t end);

  Reader& reader_;
  std::map<ColumnId, Cached> indexes_;
  std::deque<std::pair<Operand, SortedNumbers>> recent_;
};

}  // namespace quern::formula
