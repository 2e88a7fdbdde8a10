#include "tests/reference/formula.h"

#include <algorithm>

namespace quern::reference {
namespace {

using formula::Node;
using formula::Role;

class CellEvaluator {
 public:
  CellEvaluator(const formula::Formula& formula, const Grid& grid, int64_t row)
      : nodes_(formula.nodes), grid_(grid), row_(row) {}

  formula::Value Result() {
    return formula::Value::From(formula::stored(Evaluate(nodes_.back())), texts_);
  }

 private:
  double Cell(size_t column, size_t row) {
    if (column >= grid_.size() || row < 1 || row > grid_[column].size()) return formula::blank();
    return grid_[column][row - 1].In(texts_);
  }

  double Evaluate(const Node& node) {
    if (node.kind == Node::Kind::kLiteral) return node.literal.In(texts_);
    if (node.kind == Node::Kind::kRow) return static_cast<double>(row_);
    if (node.kind == Node::Kind::kArea) return Cell(node.area.left, node.area.top.At(row_));
    if (node.Is(Role::kIntersect)) return Evaluate(nodes_[node.arguments[0]]);
    if (node.Is(Role::kFold)) return Fold(node);
    std::vector<double> arguments;
    arguments.reserve(node.arguments.size());
    for (const uint32_t argument : node.arguments) arguments.push_back(Evaluate(nodes_[argument]));
    return node.function->evaluate(&texts_, arguments.data());
  }

  // IF passes a reference on as a reference.
  const Node& Chosen(uint32_t index) {
    const Node& node = nodes_[index];
    if (!node.Is(Role::kIf)) return node;
    const double condition = formula::to_logical(&texts_, Evaluate(nodes_[node.arguments[0]]));
    if (formula::is_error(condition)) return node;
    return Chosen(node.arguments[formula::content_of(condition) != 0 ? 1 : 2]);
  }

  double Fold(const Node& call) {
    const int fold = call.function->fold;
    const bool takes_pairs = formula::takes_pairs(fold);
    formula::Tally tally = formula::empty_tally();
    for (const uint32_t index :
         std::span(call.arguments).first(takes_pairs ? 1 : call.arguments.size())) {
      const Node& argument = Chosen(index);
      if (argument.kind != Node::Kind::kArea) {
        tally = tally_argument(fold, tally, &texts_, Evaluate(argument));
        continue;
      }
      const formula::Rect x = argument.area.At(row_),
                          y = takes_pairs ? nodes_[call.arguments[1]].area.At(row_) : x;
      for (int i = 0; i < x.width(); ++i) {
        for (int64_t j = 0; j < std::min(x.height(), std::ssize(grid_.front())); ++j) {
          tally = merge_tallies(
              fold, tally,
              formula::tally_of(fold, Cell(x.left + i, x.top + j), Cell(y.left + i, y.top + j)));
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
  grid.resize(formula.place.column + 1);
  grid.back().resize(grid.front().size());
  for (int64_t row = formula.first_row; row <= std::ssize(grid.front()); ++row) {
    grid.back()[row - 1] = CellEvaluator(formula, grid, row).Result();
  }
}

}  // namespace quern::reference
