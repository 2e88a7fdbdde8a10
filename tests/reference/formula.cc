#include "tests/reference/formula.h"

#include <algorithm>

namespace quern::reference {
namespace {

using formula::Node;

class CellEvaluator {
 public:
  CellEvaluator(const formula::Formula& formula, const Grid& grid, int64_t row)
      : nodes_(formula.nodes), grid_(grid), row_(row) {}

  formula::Value Result() {
    return formula::Value::From(formula::stored(Evaluate(nodes_.back())), texts_);
  }

 private:
  int64_t RowOf(const formula::RowReference& reference) const {
    return reference.row + (reference.is_absolute ? 0 : row_);
  }

  double Cell(size_t column, size_t row) {
    if (column >= grid_.size() || row > grid_[column].size()) return formula::blank();
    return grid_[column][row - 1].In(texts_);
  }

  double Evaluate(const Node& node) {
    if (node.kind == Node::Kind::kLiteral) return node.literal.In(texts_);
    if (node.kind == Node::Kind::kRow) return static_cast<double>(row_);
    if (node.kind == Node::Kind::kCell) return Cell(node.area.first_column, RowOf(node.area.top));
    if (node.function->form == formula::Function::Form::kAggregate) return Aggregate(node);
    std::vector<double> arguments;
    arguments.reserve(node.arguments.size());
    for (const Node::Argument& argument : node.arguments) {
      arguments.push_back(Evaluate(nodes_[argument.node]));
    }
    return node.function->evaluate(&texts_, arguments.data());
  }

  double Aggregate(const Node& call) {
    const int fold = call.function->fold;
    formula::Tally tally = formula::empty_tally();
    for (const Node::Argument& argument : call.arguments) {
      if (!argument.range) {
        tally = tally_argument(fold, tally, &texts_, Evaluate(nodes_[argument.node]));
        continue;
      }
      const formula::Area& area = *argument.range;
      const auto [top, bottom] = std::minmax({RowOf(area.top), RowOf(area.bottom)});
      for (int column = area.first_column; column <= area.last_column; ++column) {
        for (int64_t row = top; row <= std::min(bottom, std::ssize(grid_.front())); ++row) {
          tally = merge_tallies(fold, tally, formula::tally_of(fold, Cell(column, row)));
        }
      }
    }
    return call.function->finish(tally);
  }

  const std::vector<Node>& nodes_;
  const Grid& grid_;
  const int64_t row_;
  formula::TextPool texts_;
};

}  // namespace

void FillDown(const formula::Formula& formula, Grid& grid) {
  grid.resize(formula.column + 1);
  grid.back().resize(grid.front().size());
  for (int64_t row = formula.first_row; row <= std::ssize(grid.front()); ++row) {
    grid.back()[row - 1] = CellEvaluator(formula, grid, row).Result();
  }
}

}  // namespace quern::reference
