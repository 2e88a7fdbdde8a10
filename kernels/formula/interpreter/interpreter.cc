#include "kernels/formula/interpreter/interpreter.h"

#include <algorithm>
#include <array>

#include "base/work_context.h"
#include "kernels/formula/functions/dates.h"
#include "kernels/formula/functions/operators.h"
#include "kernels/formula/functions/text.h"
#include "kernels/formula/interpreter/references.h"

namespace quern::formula {
namespace {

using Kind = Node::Kind;

// Converts an element of a list of dates, such as a holiday, to the 1900 date system.
double ListedDate(Texts texts, double cell) {
  if (is_text(cell)) cell = to_number(texts, cell);
  return is_number(cell) && texts->epoch() != 0 ? fn_from_epoch(cell, texts->epoch()) : cell;
}

// Finds the single cells through which an array calculation varies, if it varies in no other way.
// SUMPRODUCT((A:A=A2)*B:B) depends only on the value of A2, so it can be memoised by that.
std::optional<std::vector<uint32_t>> InputsOf(std::span<const Node> nodes, uint32_t root) {
  const auto is_array = [&](uint32_t argument) { return nodes[argument].shape == Shape::kArray; };
  if (!nodes[root].varies || nodes[root].shape != Shape::kValue ||
      std::ranges::none_of(nodes[root].arguments, is_array)) {
    return std::nullopt;
  }
  std::vector<uint32_t> inputs;
  std::vector<bool> is_used(root + 1);
  is_used[root] = true;
  for (uint32_t index = root + 1; index-- > 0;) {
    const Node& node = nodes[index];
    if (!is_used[index] || !node.varies) continue;
    if (node.kind == Kind::kArea && node.area.is_cell()) {
      inputs.push_back(index);
    } else if (node.kind != Kind::kCall || node.function->uses_addresses) {
      return std::nullopt;
    }
    for (const uint32_t argument : node.arguments) is_used[argument] = true;
  }
  return inputs;
}

}  // namespace

Interpreter::Interpreter(Grid& grid) : reader_(grid) {
  for (const auto& [id, column] : grid.columns) last_row_ = std::max(last_row_, column.end() - 1);
}

double Interpreter::Evaluate(const Group& group, uint32_t node, int64_t row) {
  formula_ = &group.formula;
  row_ = row;
  std::vector<NodeCache>& cache = caches_[&group];
  if (cache.empty()) {
    cache.resize(formula_->nodes.size());
    for (uint32_t i = 0; group.rows() > 1 && i < cache.size(); ++i)
      cache[i].inputs = InputsOf(formula_->nodes, i);
  }
  cache_ = cache;
  return ValueOf(node);
}

Operand Interpreter::Result(uint32_t index) {
  const Node& node = formula_->nodes[index];
  if (node.kind == Kind::kArea) return node.area.At(row_);
  if (node.kind == Kind::kRow) return static_cast<double>(row_);
  NodeCache& cache = cache_[index];
  if (cache.row == row_ || (cache.row != 0 && !node.varies)) return cache.result;
  if (reader_.is_interrupted()) return blank();
  cache.result = cache.inputs ? ComputeMemoized(node, cache) : Compute(node);
  cache.row = reader_.is_interrupted() ? 0 : row_;
  return cache.result;
}

Operand Interpreter::ComputeMemoized(const Node& node, NodeCache& cache) {
  constexpr size_t kMaxMemoized = size_t{1} << 20;
  RowIndex::Keys inputs;
  for (const uint32_t input : *cache.inputs) inputs.push_back(bits_of(ValueOf(input)));
  // An input has no value yet, but the formula may take a branch that does not need it.
  if (reader_.TakeMissingInput()) return Compute(node);
  if (const auto known = cache.by_inputs.find(inputs); known != cache.by_inputs.end())
    return known->second;
  const double value = reader_.FirstValue(Compute(node));
  if (!reader_.is_interrupted() && cache.by_inputs.size() < kMaxMemoized)
    cache.by_inputs[inputs] = value;
  return value;
}

Operand Interpreter::Compute(const Node& node) {
  YieldAfter();
  if (node.kind == Kind::kLiteral) return node.literal.In(*reader_.texts());
  if (node.kind == Kind::kMatrix) {
    Matrix matrix{std::ssize(node.arguments) / node.width, node.width};
    for (const uint32_t cell : node.arguments) matrix.cells.push_back(ValueOf(cell));
    return matrix;
  }
  const Function& function = *node.function;
  if (!node.is_lifted && function.is_branch) {
    const double truth = to_logical(reader_.texts(), ValueOf(node.arguments[0]));
    return is_error(truth) ? truth : Result(node.arguments[payload_of(truth) != 0 ? 1 : 2]);
  }
  if (!node.is_lifted && function.is_scalar) {
    std::array<double, kMaxScalarArguments> cells{};
    for (size_t i = 0; i < node.arguments.size(); ++i) {
      cells[i] = ValueOf(node.arguments[i]);
      if (function.catches_errors && !is_error(cells[0])) return cells[0];
    }
    return function.evaluate(reader_.texts(), cells.data());
  }

  Arguments arguments;
  bool has_arrays = false;
  for (size_t i = 0; i < node.arguments.size(); ++i) {
    Operand& argument = arguments.emplace_back(Result(node.arguments[i]));
    if (!function.TakesValue(i) && !function.is_branch) continue;
    if (argument.size() == 1) argument = reader_.FirstValue(argument);
    has_arrays |= argument.size() > 1;
  }
  if (reader_.is_interrupted()) return blank();
  const Operand result = has_arrays ? Lift(function, arguments) : Call(function, arguments);
  return node.shape == Shape::kValue ? reader_.FirstValue(result) : result;
}

Operand Interpreter::Lift(const Function& function, const Arguments& arguments) {
  std::vector<std::pair<size_t, Elements>> arrays;
  Matrix result;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].value() || (!function.TakesValue(i) && !function.is_branch)) continue;
    arrays.emplace_back(i, reader_.ElementsOf(arguments[i]));
    result.height = std::max(result.height, arguments[i].height());
    result.width = std::max(result.width, arguments[i].width());
  }
  int64_t rows = 1;
  for (const auto& [i, elements] : arrays) {
    const int64_t height = arguments[i].height();
    rows = std::max(rows,
                    height == 1 || height == result.height ? elements.distinct_rows() : height + 1);
  }
  if (reader_.is_interrupted() || rows * result.width > Matrix::kMaxStoredCells)
    return error(ERROR_NUM);

  result.cells.reserve(rows * result.width);
  Arguments each = arguments;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < result.width; ++column) {
      YieldAfter();
      for (const auto& [i, elements] : arrays) each[i] = elements.Broadcast(row, column);
      result.cells.push_back(reader_.FirstValue(Call(function, each)));
    }
  }
  return result;
}

Operand Interpreter::Call(const Function& function, std::span<const Operand> arguments) {
  if (function.is_scalar) {
    std::array<double, kMaxScalarArguments> cells{};
    for (size_t i = 0; i < arguments.size(); ++i) cells[i] = *arguments[i].value();
    return function.evaluate(reader_.texts(), cells.data());
  }
  switch (function.role) {
    case Role::kAggregate:
      return aggregator_.Aggregate(function, arguments);
    case Role::kSumProduct:
      return aggregator_.SumProduct(arguments);
    case Role::kConditional:
      return conditional_aggregator_.Aggregate(function, arguments);
    case Role::kSeries:
      return CallSeries(function, arguments);
    case Role::kOrderStatistic:
      return order_statistics_.Statistic(function.statistic, arguments[0], *arguments[1].value());
    case Role::kMatch: {
      const double mode = *arguments[2].value(), order = *arguments[3].value();
      if (is_error(mode) || is_error(order)) return is_error(mode) ? mode : order;
      const auto code = [](double number) {
        return static_cast<int>(std::clamp(number, -9.0, 9.0));
      };
      return matcher_.Match(
          {*arguments[0].value(), code(mode), code(order), function.is_legacy_search},
          arguments[1]);
    }
    case Role::kConcat:
      return Join(arguments);
    case Role::kList:
      return List(arguments);
    case Role::kIndex:
      return Index(arguments);
    case Role::kOffset:
      return Offset(arguments, last_row_);
    case Role::kResize:
      return Resize(arguments[0], arguments[1]);
    case Role::kRangeOperator:
      return RangeBetween(arguments[0], arguments[1]);
    case Role::kIntersect:
      return Intersect(arguments[0], formula_->place.column, row_);
    case Role::kRow:
      return RowNumbers(arguments[0]);
    case Role::kColumn:
      return ColumnNumbers(arguments[0]);
    case Role::kRows:
      return RowCount(arguments[0]);
    case Role::kColumns:
      return ColumnCount(arguments[0]);
    default:  // The parser has rewritten every other role.
      return error(ERROR_VALUE);
  }
}

double Interpreter::CallSeries(const Function& function, std::span<const Operand> arguments) {
  std::array<SeriesArgument, kMaxScalarArguments> series{};
  std::array<std::vector<double>, kMaxScalarArguments> flattened;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Operand& argument = arguments[i];
    const bool are_dates = function.ParameterFor(i).is_date;
    if (!reader_.Require(argument)) return blank();
    if (function.TakesValue(i)) {
      series[i].number = *argument.value();
      if (is_error(series[i].number)) return series[i].number;
    } else if (argument.rect() && argument.width() == 1 && !are_dates) {
      series[i].range = column_range(reader_.View(argument.rect()->column()), argument.rect()->top,
                                     argument.rect()->bottom);
    } else {
      flattened[i] = reader_.ElementsOf(argument).Flatten();
      if (are_dates) {
        for (double& cell : flattened[i]) cell = ListedDate(reader_.texts(), cell);
      }
      series[i].range =
          column_range(view_of(flattened[i].data(), 0, std::ssize(flattened[i]), blank()), 0,
                       argument.size() - 1);
    }
  }
  return function.evaluate_series(series.data());
}

Operand Interpreter::List(std::span<const Operand> arguments) {
  std::vector<double> cells;
  for (const Operand& argument : arguments) {
    if (argument.value()) {
      cells.push_back(to_number(reader_.texts(), *argument.value()));
    } else {
      std::ranges::copy(reader_.ElementsOf(argument).Flatten(), std::back_inserter(cells));
    }
    if (std::ssize(cells) > Matrix::kMaxStoredCells) return error(ERROR_NUM);
  }
  return Matrix{std::ssize(cells), 1, std::move(cells)};
}

double Interpreter::Join(std::span<const Operand> arguments) {
  constexpr size_t kSurelyTooLong = size_t{1} << 17;
  std::string text;
  for (const Operand& argument : arguments) {
    for (const double cell : reader_.ElementsOf(argument).Flatten()) {
      if (is_error(cell)) return cell;
      YieldAfter();
      if (text.size() < kSurelyTooLong) text += ToText(*reader_.texts(), cell);
    }
  }
  return BuiltText(reader_.texts(), text);
}

}  // namespace quern::formula
