// Writes each formula twice. `exact_row` applies every conversion and check to every operation.
// `quick_row` bets that numbers are numbers: it runs bare arithmetic, and only looks at a value
// where a NaN or an infinity could otherwise vanish. A row that loses the bet is done again
// exactly.

#include "kernels/formula/kernel_generator.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"

namespace quern::formula {
namespace {

using Form = Function::Form;

std::string Variable(size_t node) { return absl::StrCat("v", node); }

class Generator {
 public:
  Generator(const Sheet& sheet, const Formula& formula)
      : sheet_(sheet), formula_(formula), contents_(sheet.ContentsOf(formula)) {}

  FormulaKernel Generate() {
    for (size_t index = 0; index < formula_.nodes.size(); ++index) WriteNode(index);
    const size_t result = formula_.nodes.size() - 1;
    if (is_unchecked_[result]) Bet(result);

    // Fixed aggregates are computed once, before the rows, which take them as further parameters.
    constexpr std::string_view kTemplate = R"(
#define PARAMETERS %1$s
#define ARGUMENTS %2$s
#define FIXED_AGGREGATES %3$s
#define FIXED_ARGUMENTS %4$s
#define PREFETCH_ROW(index) (%9$s(void)0)

COLD_FUNCTION double exact_row(Texts texts, i64 index PARAMETERS%5$s) {
%6$s  return %8$s;
}

FUNCTION double quick_row(bool* won, Texts texts, i64 index PARAMETERS%5$s) {
%7$s  return %8$s;
}
)";
    return {absl::StrFormat(kTemplate, declarations_, arguments_, fixed_, fixed_arguments_,
                            fixed_declarations_, exact_, quick_, Variable(result), prefetches_),
            std::move(parameters_)};
  }

 private:
  std::string AddParameter(std::string_view type, FormulaKernel::Parameter value) {
    std::string name = absl::StrCat("p", parameters_.size());
    parameters_.push_back(value);
    absl::StrAppend(&declarations_, ", ", type, " ", name);
    absl::StrAppend(&arguments_, ", ", name);
    return name;
  }

  std::string Cells(int column) {
    std::string& name = cells_[column];
    if (name.empty()) name = AddParameter("GLOBAL const double*", CellsOf{column});
    return name;
  }

  std::string View(int column) {
    if (!views_.contains(column)) {
      const std::string cells = Cells(column);
      const std::string length = AddParameter("i64", sheet_.columns.at(column).length);
      const std::string header = AddParameter("double", sheet_.columns.at(column).header);
      views_[column] = absl::StrFormat("view_of(%s, %s, %s)", cells, length, header);
    }
    return views_[column];
  }

  std::string Pyramid(PyramidOf which) {
    std::string& name = pyramids_[which];
    if (name.empty()) name = AddParameter("GLOBAL const Tally*", which);
    return name;
  }

  std::string Index(const RowReference& row) {
    if (row == RowReference()) return "index";
    return absl::StrCat(row.is_absolute ? "" : "index + ", AddParameter("i64", sheet_.Offset(row)));
  }

  std::string Load(const Area& cell) {
    const auto column = sheet_.columns.find(cell.first_column);
    if (column == sheet_.columns.end()) return "blank()";
    if (cell.top == RowReference() && column->second.length == sheet_.rows) {
      const std::string cells = Cells(cell.first_column);
      absl::StrAppend(&prefetches_, "prefetch_line(", cells, " + (index)), ");
      return cells + "[index]";
    }
    const std::string view = View(cell.first_column);
    return absl::StrFormat("cell_at(%s, %s)", view, Index(cell.top));
  }

  std::string Aggregate(const Node& call) {
    const int fold = call.function->fold;
    std::string tally = "empty_tally()";
    for (const Node::Argument& argument : call.arguments) {
      if (!argument.range) {
        tally = absl::StrFormat("tally_argument(%d, %s, texts, %s)", fold, tally,
                                Variable(argument.node));
        continue;
      }
      const std::string top = Index(argument.range->top);
      const std::string bottom = Index(argument.range->bottom);
      for (const auto& [column, unused] : sheet_.ColumnsIn(*argument.range)) {
        if (parameters_.size() > kMaxKernelParameters) break;
        const std::string view = View(column);
        const std::string pyramid = NeedsPyramid(*argument.range) ? Pyramid({column, fold}) : "0";
        tally = absl::StrFormat("tally_rows(%d, %s, %s, %s, %s, %s)", fold, tally, view, pyramid,
                                top, bottom);
      }
    }
    return absl::StrFormat("%s(%s)", call.function->symbol, tally);
  }

  static std::string Arguments(const Node& call, std::string_view format) {
    return absl::StrJoin(call.arguments, ", ",
                         [&](std::string* out, const Node::Argument& argument) {
                           absl::StrAppend(out, absl::Substitute(format, Variable(argument.node)));
                         });
  }

  static std::string ExactNumeric(const Node& call) {
    std::string errors_first;
    for (const Node::Argument& argument : call.arguments) {
      absl::SubstituteAndAppend(
          &errors_first,
          "is_error(to_number(texts, $0)) ? to_number(texts, $0) : ", Variable(argument.node));
    }
    return absl::StrFormat("%schecked(%s(%s))", errors_first, call.function->symbol,
                           Arguments(call, "to_number(texts, $0)"));
  }

  // From here on the quick row takes this value to be a number.
  void Bet(size_t node) {
    if (contents_[node] == Content::kNumbers || is_bet_on_[node]) return;
    absl::StrAppend(&quick_, "  *won &= is_number(", Variable(node), ");\n");
    is_bet_on_[node] = true;
  }

  void Define(size_t node, std::string_view exact, std::string_view quick) {
    absl::StrAppend(&exact_, "  const double ", Variable(node), " = ", exact, ";\n");
    absl::StrAppend(&quick_, "  const double ", Variable(node), " = ", quick, ";\n");
  }

  void WriteCall(size_t index, const Node& call) {
    const Function& function = *call.function;
    if (IsFixedAggregate(call)) {
      absl::StrAppend(&fixed_, "const double ", Variable(index), " = ", Aggregate(call), "; ");
      absl::StrAppend(&fixed_declarations_, ", double ", Variable(index));
      absl::StrAppend(&fixed_arguments_, ", ", Variable(index));
      return;
    }
    const auto is_likely_number = [&](const Node::Argument& argument) {
      return contents_[argument.node] <= Content::kMostlyNumbers;
    };
    if (function.form == Form::kNumeric && std::ranges::all_of(call.arguments, is_likely_number)) {
      for (size_t i = function.transparent_arguments; i < function.arity; ++i) {
        Bet(call.arguments[i].node);
      }
      Define(index, ExactNumeric(call),
             absl::StrFormat("%s(%s)", function.symbol, Arguments(call, "$0")));
      is_unchecked_[index] = true;
      return;
    }
    for (const Node::Argument& argument : call.arguments) {
      if (!argument.range && is_unchecked_[argument.node]) Bet(argument.node);
    }
    const std::string value =
        function.form == Form::kAggregate ? Aggregate(call)
        : function.form == Form::kNumeric
            ? ExactNumeric(call)
            : absl::StrFormat("%s(texts, %s)", function.symbol, Arguments(call, "$0"));
    Define(index, value, value);
  }

  void WriteNode(size_t index) {
    const Node& node = formula_.nodes[index];
    std::string value;
    switch (node.kind) {
      case Node::Kind::kLiteral:
        value = AddParameter("double", node.literal.In(*sheet_.texts));
        break;
      case Node::Kind::kCell:
        value = Load(node.area);
        break;
      case Node::Kind::kRow:
        value = absl::StrCat("index + ", sheet_.first_row);
        break;
      case Node::Kind::kCall:
        WriteCall(index, node);
        return;
    }
    Define(index, value, value);
  }

  const Sheet& sheet_;
  const Formula& formula_;
  const std::vector<Content> contents_;
  // In the quick row: a result of bare arithmetic, which is not a valid cell unless it is finite.
  std::vector<bool> is_unchecked_ = std::vector<bool>(contents_.size());
  std::vector<bool> is_bet_on_ = std::vector<bool>(contents_.size());

  std::vector<FormulaKernel::Parameter> parameters_;
  std::map<int, std::string> cells_;
  std::map<int, std::string> views_;
  std::map<PyramidOf, std::string> pyramids_;
  std::string declarations_, arguments_;
  std::string fixed_, fixed_declarations_, fixed_arguments_;
  std::string prefetches_, exact_, quick_;
};

}  // namespace

FormulaKernel GenerateKernel(const Sheet& sheet, const Formula& formula) {
  return Generator(sheet, formula).Generate();
}

}  // namespace quern::formula
