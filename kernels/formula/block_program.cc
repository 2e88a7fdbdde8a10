#include "kernels/formula/block_program.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/arithmetic.h"

namespace quern::formula {

BlockProgram::BlockProgram(const Sheet& sheet, const Formula& formula, const HostColumns& columns)
    : sheet_(sheet), formula_(formula), columns_(columns) {
  for (const Node& node : formula.nodes) {
    literals_.push_back(node.literal.In(*sheet.texts));
    vector_functions_.push_back(node.function != nullptr ? FindVectorFunction(*node.function)
                                                         : nullptr);
  }
}

void BlockProgram::Run(int64_t first, size_t count, Registers& registers, double* results) const {
  // Rows above the formula's first cell are blank.
  for (; count > 0 && first < formula_.first_row - sheet_.first_row; --count) {
    results[first++] = blank();
  }
  if (count == 0) return;

  const bool is_first_block = registers.storage.empty();
  registers.storage.resize(formula_.nodes.size());
  registers.values.resize(formula_.nodes.size());
  for (size_t index = 0; index < formula_.nodes.size(); ++index) {
    const Node& node = formula_.nodes[index];
    double* storage = registers.storage[index].data();
    registers.values[index] = storage;
    if (node.kind == Node::Kind::kLiteral || IsFixedAggregate(node)) {
      if (is_first_block) {
        const bool is_literal = node.kind == Node::Kind::kLiteral;
        registers.storage[index].fill(is_literal ? literals_[index]
                                                 : Aggregate(node, first, 0, registers));
      }
    } else if (node.kind == Node::Kind::kCell) {
      registers.values[index] = Load(node.area, first, count, storage);
    } else if (node.kind == Node::Kind::kRow) {
      std::iota(storage, storage + count, sheet_.first_row + first);
    } else if (node.function->form == Function::Form::kAggregate) {
      for (size_t i = 0; i < count; ++i) storage[i] = Aggregate(node, first + i, i, registers);
    } else {
      Call(index, count, registers, storage);
    }
  }
  std::transform(registers.values.back(), registers.values.back() + count, results + first, stored);
}

int64_t BlockProgram::IndexOf(const RowReference& row, int64_t own_index) const {
  return sheet_.Offset(row) + (row.is_absolute ? 0 : own_index);
}

const double* BlockProgram::Load(const Area& cell, int64_t first, size_t count,
                                 double* storage) const {
  const auto column = columns_.find(cell.first_column);
  const ColumnView view =
      column == columns_.end() ? view_of(nullptr, 0, blank()) : column->second.view;
  const int64_t index = IndexOf(cell.top, first);
  if (!cell.top.is_absolute && index >= 0 &&
      index + RoundUp<int64_t>(count, kVectorPadding) <= view.length) {
    return view.cells + index;
  }
  for (size_t i = 0; i < count; ++i) storage[i] = cell_at(view, IndexOf(cell.top, first + i));
  return storage;
}

void BlockProgram::Call(size_t index, size_t count, const Registers& registers,
                        double* results) const {
  const Node& call = formula_.nodes[index];
  std::array<const double*, kMaxScalarArguments> arguments{};
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    arguments[i] = registers.values[call.arguments[i].node];
  }

  const VectorFunction vector_function = vector_functions_[index];
  if (vector_function != nullptr && !vector_function(arguments.data(), results, count)) return;
  for (size_t row = 0; row < count; ++row) {
    if (vector_function != nullptr && results[row] != std::numeric_limits<double>::infinity()) {
      continue;
    }
    std::array<double, kMaxScalarArguments> cells{};
    for (size_t i = 0; i < call.arguments.size(); ++i) cells[i] = arguments[i][row];
    results[row] = call.function->evaluate(sheet_.texts.get(), cells.data());
  }
}

double BlockProgram::Aggregate(const Node& call, int64_t index, size_t lane,
                               const Registers& registers) const {
  const int fold = call.function->fold;
  Tally tally = empty_tally();
  for (const Node::Argument& argument : call.arguments) {
    if (!argument.range) {
      tally =
          tally_argument(fold, tally, sheet_.texts.get(), registers.values[argument.node][lane]);
      continue;
    }
    const Area& area = *argument.range;
    for (auto column = columns_.lower_bound(area.first_column);
         column != columns_.end() && column->first <= area.last_column; ++column) {
      const HostColumn& host = column->second;
      const Tally* pyramid =
          NeedsPyramid(area) ? host.pyramids.at(fold).As<Tally>().data() : nullptr;
      tally = tally_rows(fold, tally, host.view, pyramid, IndexOf(area.top, index),
                         IndexOf(area.bottom, index));
    }
  }
  return call.function->finish(tally);
}

}  // namespace quern::formula
