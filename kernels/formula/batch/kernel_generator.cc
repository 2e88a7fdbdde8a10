// Each formula is written twice. `checked_row` applies every conversion and check to every
// operation. `fast_row` speculates that its inputs are numbers and runs bare arithmetic. It tests a
// value, with a guard, only where a NaN or an infinity could otherwise vanish. A row in which a
// guard fails is computed again by `checked_row`.

#include "kernels/formula/batch/kernel_generator.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"

namespace quern::formula {
namespace {

using enum Step::Kind;

// Longer formulas take longer to compile than the host takes to compute them.
constexpr size_t kMaxSteps = 400;
// OpenCL promises 1,024 bytes of parameters. This many fit beside the kernel's own.
constexpr size_t kMaxParameters = 120;
// Loads that are hoisted to the start of a row overlap, but each occupies registers from there on.
constexpr size_t kMaxEarlyLoads = 8;

std::string Variable(size_t node) { return absl::StrCat("v", node); }

std::string Each(std::span<const uint32_t> nodes, std::string_view format,
                 std::string_view separator = ", ") {
  return absl::StrJoin(nodes, separator, [&](std::string* out, uint32_t node) {
    absl::SubstituteAndAppend(out, format, Variable(node));
  });
}

class Generator {
 public:
  Generator(Grid& grid, const BatchPlan& plan) : grid_(grid), plan_(plan) {}

  std::optional<FormulaKernel> Generate() {
    if (std::ranges::count_if(plan_.steps, [](const Step& step) { return step.kind != kUnused; }) >
        int64_t{kMaxSteps}) {
      return std::nullopt;
    }
    for (size_t index = 0; index < plan_.steps.size(); ++index) {
      WriteStep(index);
      if (parameter_count_ > kMaxParameters) return std::nullopt;
    }
    const size_t result = plan_.steps.size() - 1;
    if (is_unchecked_[result]) Guard(result);

    // Aggregates that are the same in every row are computed before the loop over rows, and passed
    // to the row functions as further parameters.
    constexpr std::string_view kTemplate = R"(
#define PARAMETERS %1$s
#define ARGUMENTS %2$s%3$s
#define FIXED_AGGREGATES %4$s
#define PREFETCH_ROW(index) (%5$s(void)0)

COLD_FUNCTION double checked_row(Texts texts, i64 index PARAMETERS%6$s) {
  bool resolved = true, *is_resolved = &resolved;
%7$s  return *is_resolved ? stored(%9$s) : deferred();
}

FUNCTION double fast_row(bool* is_resolved, Texts texts, i64 index PARAMETERS%6$s) {
%8$s  return %9$s;
}
)";
    kernel_.source = absl::StrFormat(kTemplate, declarations_, arguments_, fixed_arguments_, fixed_,
                                     prefetches_, fixed_declarations_, early_loads_ + checked_,
                                     early_loads_ + fast_, Variable(result));
    return std::move(kernel_);
  }

 private:
  // Declares kernel parameters of these types for `value`. Returns their names, joined by commas.
  std::string AddParameters(std::initializer_list<std::string_view> types,
                            FormulaKernel::Parameter value) {
    kernel_.parameters.push_back(value);
    std::vector<std::string> names;
    for (const std::string_view type : types) {
      names.push_back(absl::StrCat("p", parameter_count_++));
      absl::StrAppend(&declarations_, ", ", type, " ", names.back());
      absl::StrAppend(&arguments_, ", ", names.back());
    }
    return absl::StrJoin(names, ", ");
  }

  std::string Integer(int64_t value) { return AddParameters({"i64"}, value); }

  template <typename Key>
  std::string Doubles(std::map<Key, std::string>& names, const Key& key) {
    std::string& name = names[key];
    if (name.empty()) name = AddParameters({"GLOBAL const double*"}, key);
    return name;
  }

  std::string View(ColumnId id) {
    if (!grid_.columns.contains(id)) return "view_of(0, 0, 0, blank())";
    if (!views_.contains(id)) {
      const GridColumn& column = grid_.columns.at(id);
      const std::string cells = Doubles(cells_, id);
      const std::string start =
          column.start() == plan_.base_row ? "0" : Integer(column.start() - plan_.base_row);
      const std::string length = Integer(column.length());
      views_[id] = absl::StrFormat("view_of(%s, %s, %s, %s)", cells, start, length,
                                   AddParameters({"double"}, column.header));
    }
    return views_[id];
  }

  // In kernels, rows count from the plan's base row.
  std::string Row(const RowReference& row) {
    if (row == RowReference()) return "index";
    return row.is_absolute ? Integer(row.row - plan_.base_row) : "index + " + Integer(row.row);
  }

  std::string Edges(const RowReference& top, const RowReference& bottom) {
    const std::string first = Row(top);
    return absl::StrCat(first, ", ", top == bottom ? first : Row(bottom));
  }

  std::string RangeOf(const Area& area) {
    const std::string view = View(area.column());
    return absl::StrFormat("column_range(%s, %s)", view, Edges(area.top, area.bottom));
  }

  std::string Streamed(const std::string& cells) {
    absl::StrAppend(&prefetches_, "prefetch_line(", cells, " + (index)), ");
    if (early_load_count_ == kMaxEarlyLoads) return cells + "[index]";
    std::string name = absl::StrCat("e", early_load_count_++);
    absl::StrAppend(&early_loads_, "  const double ", name, " = ", cells, "[index];\n");
    return name;
  }

  std::string Load(const Area& cell) {
    const GridColumn& column = grid_.ColumnAt(cell.column());
    if (cell.top == RowReference() && column.start() == plan_.base_row &&
        column.length() >= plan_.length()) {
      return Streamed(Doubles(cells_, cell.column()));
    }
    const std::string view = View(cell.column());
    return absl::StrFormat("cell_at(%s, %s)", view, Row(cell.top));
  }

  // Appends the statements that merge the terms, and returns an expression for the result.
  std::string Aggregate(size_t index, std::string& statements) {
    const Function& function = *plan_.node(index).function;
    const std::string accumulator = absl::StrCat("t", index);
    absl::StrAppend(&statements, "  Accumulator ", accumulator, " = empty_accumulator();");
    for (const Term& term : plan_.steps[index].terms) {
      if (parameter_count_ > kMaxParameters) break;
      if (term.value) {
        absl::SubstituteAndAppend(&statements, " $0 = accumulate_argument($1, $0, texts, $2);",
                                  accumulator, function.aggregate, Variable(*term.value));
        continue;
      }
      const std::string x = View(term.source.x), y = View(term.source.y);
      const std::string offset =
          takes_pairs(function.aggregate) ? Integer(term.source.offset) : "0";
      const std::string tree = term.needs_tree ? Doubles(trees_, term.source) : "0";
      absl::SubstituteAndAppend(
          &statements, " $0 = accumulate_rows($1, $0, column_pair($2, $3, $4), $5, $6);",
          accumulator, function.aggregate, x, y, offset, tree, Edges(term.top, term.bottom));
    }
    return absl::Substitute("final_result($0, $1, $2($1))", function.aggregate, accumulator,
                            function.symbol);
  }

  std::string Series(size_t index) {
    const Node& call = plan_.node(index);
    std::vector<std::string> arguments;
    for (size_t i = 0; i < call.arguments.size(); ++i) {
      const uint32_t argument = call.arguments[i];
      arguments.push_back(call.function->ParameterFor(i).takes_range()
                              ? RangeOf(plan_.node(argument).area)
                              : Variable(argument));
    }
    return absl::StrFormat("%schecked(%s(%s))",
                           Each(plan_.steps[index].inputs, "is_error($0) ? $0 : ", ""),
                           call.function->symbol, absl::StrJoin(arguments, ", "));
  }

  std::string Gather(size_t index, std::string& statements) {
    const Step& step = plan_.steps[index];
    const Area& area = step.area;
    const std::string top = Row(std::min(area.top, area.bottom));
    absl::SubstituteAndAppend(
        &statements,
        "  const double r$0 = index_position(texts, $1, $2, is_resolved), c$0 = "
        "index_position(texts, $3, $4, is_resolved);",
        index, Variable(step.inputs[0]), Integer(area.At(0).height()), Variable(step.inputs[1]),
        area.At(0).width());
    std::string value;
    absl::SubstituteAndAppend(&value, "is_error(r$0) ? r$0 : ", index);
    for (int i = 0; i <= area.right - area.left; ++i) {
      absl::SubstituteAndAppend(&value, "c$0 == $1 ? cell_at($2, $3 + (i64)r$0) : ", index, i,
                                View(area.column(i)), top);
    }
    return absl::StrCat(value, "c", index);
  }

  std::string KeyTable(size_t index) {
    return AddParameters({"GLOBAL const KeyEntry*", "u32"},
                         StepArgument{StepArgument::Kind::kKeyTable, index});
  }

  // An expression for a step whose code is the same in fast_row and checked_row.
  std::string ValueOf(size_t index, std::string& statements) {
    const Step& step = plan_.steps[index];
    const Function* function = plan_.node(index).function;
    std::string inputs = Each(step.inputs, "$0");
    switch (step.kind) {
      case kCell:
        return Load(step.area);
      case kRow:
        return "index + " + Integer(plan_.base_row);
      case kCall:
        return function->is_numeric ? CheckedNumeric(plan_.node(index))
                                    : absl::StrFormat("%s(texts, %s)", function->symbol, inputs);
      case kAggregate:
        return Aggregate(index, statements);
      case kWindow:
        return Streamed(AddParameters({"GLOBAL const double*"},
                                      StepArgument{StepArgument::Kind::kWindow, index}));
      case kSeries:
        return Series(index);
      case kOrderStatistic:
        return absl::StrFormat("order_statistic(texts, %d, %s, %s)", function->statistic,
                               AddParameters({"GLOBAL const double*", "i64", "double"},
                                             StepArgument{StepArgument::Kind::kSorted, index}),
                               inputs);
      case kBinarySearch:
        return absl::StrFormat("bisect(texts, %s, %s, %d)", RangeOf(step.area), inputs, step.order);
      case kHashLookup:
        return absl::StrFormat("look_up(texts, %s, %s, %d, is_resolved)", KeyTable(index), inputs,
                               step.patterns);
      case kGroupBy: {
        absl::SubstituteAndAppend(&statements, "  const u64 k$0[] = {$1};", index,
                                  Each(step.inputs, "criterion_key(texts, $0, is_resolved)"));
        const std::string table = KeyTable(index);
        return absl::StrFormat("probe(%s, k%d, %d, %s)", table, index, step.inputs.size(),
                               AddParameters({"double"}, function->finalize(empty_accumulator())));
      }
      case kGather:
        return Gather(index, statements);
      default:
        return inputs;
    }
  }

  static std::string CheckedNumeric(const Node& call) {
    return absl::StrFormat(
        "%schecked(%s(%s))",
        Each(call.arguments, "is_error(to_number(texts, $0)) ? to_number(texts, $0) : ", ""),
        call.function->symbol, Each(call.arguments, "to_number(texts, $0)"));
  }

  std::string FastNumeric(const Node& call) {
    if (call.function->intrinsic == Intrinsic::kDivide) {
      // Division by zero gives no finite result, so a later guard catches it.
      if (plan_.steps[call.arguments[1]].kind != kConstant)
        return Each(call.arguments, "$0", " / ");
      return absl::StrFormat("divide_by_constant(%s, %s)", Each(call.arguments, "$0"),
                             AddParameters({"double"}, StepArgument{StepArgument::Kind::kReciprocal,
                                                                    call.arguments[1]}));
    }
    return absl::StrFormat("%s(%s)", call.function->symbol, Each(call.arguments, "$0"));
  }

  // Makes fast_row check that this value is a number, so that later code may assume it.
  void Guard(size_t node) {
    if (plan_.contents[node] == Content::kNumbers || is_guarded_[node]) return;
    absl::StrAppend(&fast_, "  *is_resolved &= is_number(", Variable(node), ");\n");
    is_guarded_[node] = true;
  }

  static std::string Definition(size_t node, std::string_view value) {
    return absl::StrCat("  const double ", Variable(node), " = ", value, ";");
  }

  void WriteStep(size_t index) {
    const Step& step = plan_.steps[index];
    const Node& node = plan_.node(index);
    if (step.kind == kUnused) return;
    kernel_.needs_library |=
        step.kind != kConstant && node.function != nullptr && node.function->is_in_library;
    const auto is_likely_number = [&](uint32_t input) {
      return IsLikelyNumber(plan_.contents[input]);
    };
    if (step.kind == kCall && node.Calls(&Function::is_numeric) &&
        std::ranges::all_of(step.inputs, is_likely_number)) {
      for (size_t i = node.function->nan_propagating_arguments; i < step.inputs.size(); ++i)
        Guard(step.inputs[i]);
      absl::StrAppend(&checked_, Definition(index, CheckedNumeric(node)), "\n");
      absl::StrAppend(&fast_, Definition(index, FastNumeric(node)), "\n");
      is_unchecked_[index] = true;
      return;
    }
    for (const uint32_t input : step.inputs) {
      if (is_unchecked_[input]) Guard(input);
    }
    std::string statements;
    const std::string value =
        step.kind == kConstant
            ? AddParameters({"double"}, StepArgument{StepArgument::Kind::kConstant, index})
            : ValueOf(index, statements);
    statements += Definition(index, value);
    if (step.kind == kAggregate && !node.varies && step.inputs.empty()) {
      fixed_ += statements;
      absl::StrAppend(&fixed_declarations_, ", double ", Variable(index));
      absl::StrAppend(&fixed_arguments_, ", ", Variable(index));
    } else {
      absl::StrAppend(&checked_, statements, "\n");
      absl::StrAppend(&fast_, statements, "\n");
    }
  }

  Grid& grid_;
  const BatchPlan& plan_;
  // Marks the results of bare arithmetic in fast_row, which are valid cells only if they are
  // finite.
  std::vector<bool> is_unchecked_ = std::vector<bool>(plan_.steps.size());
  std::vector<bool> is_guarded_ = std::vector<bool>(plan_.steps.size());

  FormulaKernel kernel_;
  size_t parameter_count_ = 0;
  std::map<ColumnId, std::string> cells_, views_;
  std::map<TermSource, std::string> trees_;
  std::string declarations_, arguments_;
  std::string fixed_, fixed_declarations_, fixed_arguments_;
  size_t early_load_count_ = 0;
  std::string prefetches_, early_loads_;
  std::string checked_, fast_;
};

}  // namespace

std::optional<FormulaKernel> GenerateKernel(Grid& grid, const BatchPlan& plan) {
  return Generator(grid, plan).Generate();
}

}  // namespace quern::formula
