#include "kernels/formula/interpreter/folds.h"

#include <algorithm>

#include "base/work_context.h"
#include "kernels/formula/functions/statistics.h"

namespace quern::formula {
namespace {

// The tally of all `height` rows, of which those after `distinct_rows` repeat the last.
Tally OverElements(int fold, const Operand& shape, int64_t distinct_rows,
                   absl::FunctionRef<Tally(int64_t row, int64_t column)> element) {
  Tally tally = empty_tally(), last = empty_tally();
  for (int64_t row = 0, width = shape.width(); row < distinct_rows; ++row) {
    YieldAfter(width);
    last = element(row, 0);
    for (int64_t column = 1; column < width; ++column)
      last = merge_tallies(fold, last, element(row, column));
    tally = merge_tallies(fold, tally, last);
  }
  for (int64_t repeats = shape.height() - distinct_rows; repeats > 0; repeats /= 2) {
    if (repeats % 2 == 1) tally = merge_tallies(fold, tally, last);
    last = merge_tallies(fold, last, last);
  }
  return tally;
}

Rect ColumnOf(Rect rect, int column) {
  rect.left = rect.right = column;
  return rect;
}

}  // namespace

Tally Folds::OverRows(int fold, const Rect& xs, const Rect& ys) {
  const int64_t offset = ys.top - xs.top;
  const Terms terms = paired_terms(reader_.View(xs.column()), reader_.View(ys.column()), offset);
  const int64_t top = std::max(xs.top, terms.first), end = std::min(xs.bottom + 1, terms.end);
  if (end - top <= kShortRange) return tally_span(fold, empty_tally(), terms, nullptr, top, end);
  Cached& cached = cache_[{fold, xs.column(), ys.column()}];
  if (cached.offset != offset) {  // Perhaps in every row, and then nothing is worth keeping.
    cached = {offset};
    YieldAfter(end - top);
    return tally_span(fold, empty_tally(), terms, nullptr, top, end);
  }
  return cached.pyramid.Run(fold, top, end,
                            [&](int64_t row) { return tally_row(fold, terms, row); });
}

double Folds::FoldPairs(const Function& function, const Operand& xs, const Operand& ys) {
  const int fold = function.fold;
  for (const Operand* side : {&xs, &ys}) {
    if (side->value() && is_error(*side->value())) return *side->value();
  }
  if (fold == FOLD_DOT && !xs.HasShapeOf(ys)) return error(ERROR_VALUE);
  if (xs.size() != ys.size()) return error(ERROR_NA);
  if (!reader_.Require(xs) || !reader_.Require(ys)) return blank();
  if (xs.rect() && ys.rect() && xs.HasShapeOf(ys)) {
    Tally tally = empty_tally();
    for (int i = 0; i < xs.width(); ++i) {
      tally = merge_tallies(fold, tally,
                            OverRows(fold, ColumnOf(*xs.rect(), xs.rect()->left + i),
                                     ColumnOf(*ys.rect(), ys.rect()->left + i)));
    }
    return function.finish(tally);
  }
  const Elements x = reader_.ElementsOf(xs), y = reader_.ElementsOf(ys);
  const int64_t rows =
      xs.HasShapeOf(ys) ? std::max(x.distinct_rows(), y.distinct_rows()) : xs.height();
  if (rows * xs.width() > Matrix::kMaxStoredCells) return error(ERROR_NUM);
  return function.finish(OverElements(fold, xs, rows, [&](int64_t row, int64_t column) {
    const int64_t place = row * xs.width() + column;
    return tally_of(fold, x.at(row, column), y.at(place / ys.width(), place % ys.width()));
  }));
}

double Folds::Fold(const Function& function, std::span<const Operand> arguments) {
  const int fold = function.fold;
  if (takes_pairs(fold)) return FoldPairs(function, arguments[0], arguments[1]);
  Tally tally = empty_tally();
  for (const Operand& argument : arguments) {
    if (argument.value()) {
      tally = tally_argument(fold, tally, reader_.texts(), *argument.value());
    } else if (const Matrix* matrix = argument.matrix()) {
      const auto element = [&](int64_t row, int64_t column) {
        return tally_of(fold, matrix->at(row, column), 0);
      };
      tally =
          merge_tallies(fold, tally, OverElements(fold, argument, matrix->stored_rows(), element));
    } else if (reader_.Require(argument)) {
      for (const auto& [id, unused] : reader_.grid().ColumnsIn(*argument.rect())) {
        const Rect column = ColumnOf(*argument.rect(), id.column);
        tally = merge_tallies(fold, tally, OverRows(fold, column, column));
      }
    }
  }
  return function.finish(tally);
}

double Folds::SumProduct(std::span<const Operand> factors) {
  std::vector<Elements> elements;
  int64_t rows = 1;
  for (const Operand& factor : factors) {
    if (factor.value() && is_error(*factor.value())) return *factor.value();
    if (!factor.matrix() && factor.size() == 1 && is_text(reader_.FirstValue(factor)))
      return error(ERROR_VALUE);
    if (!factor.HasShapeOf(factors.front())) return error(ERROR_VALUE);
    rows = std::max(rows, elements.emplace_back(reader_.ElementsOf(factor)).distinct_rows());
  }
  if (reader_.is_interrupted() || rows * factors.front().width() > Matrix::kMaxStoredCells)
    return error(ERROR_NUM);
  const Tally tally =
      OverElements(FOLD_SUM, factors.front(), rows, [&](int64_t row, int64_t column) {
        double product = 1;
        for (const Elements& factor : elements) {
          const double cell = factor.at(row, column);
          if (is_error(cell)) return tally_of(FOLD_SUM, cell, 0);
          product *= is_number(cell) ? cell : 0;
        }
        return tally_of(FOLD_SUM, checked(product), 0);
      });
  return finished(FOLD_SUM, tally, fn_total(tally));
}

}  // namespace quern::formula
