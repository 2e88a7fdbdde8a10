#pragma once

#include <map>
#include <span>
#include <tuple>

#include "kernels/formula/functions/pyramid.h"
#include "kernels/formula/interpreter/lazy_pyramid.h"
#include "kernels/formula/interpreter/reader.h"

namespace quern::formula {

// SUM, CORREL, SUMPRODUCT and the like.
class Folds {
 public:
  explicit Folds(Reader& reader) : reader_(reader) {}

  double Fold(const Function& function, std::span<const Operand> arguments);
  double SumProduct(std::span<const Operand> factors);

 private:
  struct Cached {
    int64_t offset = 0;  // Between the rows of a pair.
    LazyPyramid pyramid;
  };

  double FoldPairs(const Function& function, const Operand& xs, const Operand& ys);
  Tally OverRows(int fold, const Rect& xs, const Rect& ys);

  Reader& reader_;
  std::map<std::tuple<int, ColumnId, ColumnId>, Cached> cache_;
};

}  // namespace quern::formula
