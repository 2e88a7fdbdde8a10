#include "kernels/formula/language/parser.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "kernels/formula/functions/lookup.h"
#include "kernels/formula/language/expression_builder.h"
#include "kernels/formula/language/references.h"

namespace quern::formula {
namespace {

// Limits on a formula once its defined names and macros have been expanded.
constexpr size_t kMaxValues = 50'000;
constexpr uint32_t kMaxChain = 2'500;

struct BinaryOperator {
  std::string_view symbol;
  int precedence;
  // The function to call instead if this is the formula's last operation, which Excel rounds to 0
  // when the operands nearly cancel.
  std::string_view when_last = symbol;
};

// All associate to the left, even ^. Signs and % bind tighter than any.
constexpr std::array<BinaryOperator, 12> kOperators = {{
    {"<>", 1},
    {"<=", 1},
    {">=", 1},
    {"=", 1},
    {"<", 1},
    {">", 1},
    {"&", 2},
    {"+", 3, "last_add"},
    {"-", 3, "last_subtract"},
    {"*", 4},
    {"/", 4},
    {"^", 5},
}};

// The state that a formula's parser shares with those of the names and macros that it expands.
struct Context {
  Context(const Names& names, const Origin& origin)
      : names(names), origin(origin), builder(names, origin.place) {}

  const Names& names;
  const Origin origin;
  ExpressionBuilder builder;
  ColumnNamed column_named;
  int nesting = 0;
  size_t values = 0;
  bool spans_sheets = false;
};

// Finds what parses but cannot be computed, and returns the reason.
std::optional<std::string_view> FindUnsupported(std::span<const Node> nodes) {
  for (const Node& node : nodes) {
    if (node.Calls(&Function::is_sheet_span))
      return "only aggregates such as SUM take a reference over several sheets";
    if (node.Calls(&Function::is_search) && nodes[node.arguments[2]].literal.cell == +MATCH_REGEX)
      return "lookups by regular expression are not supported";
  }
  return std::nullopt;
}

class Parser {
 public:
  Parser(Context& context, Scanner& in, bool lifts)
      : context_(context),
        builder_(context.builder),
        in_(in),
        lifts_(lifts),
        from_{context.origin.place, context.origin.row, context.origin.written_column,
              context.origin.written_row} {}

  absl::StatusOr<Formula> Parse() {
    if (in_.offset() + in_.rest().size() > kMaxFormulaBytes) {
      return in_.ErrorAt(0, absl::StrCat("a formula may have ", kMaxFormulaBytes, " bytes"));
    }
    ASSIGN_OR_RETURN(uint32_t result, Binary(1));
    RETURN_IF_ERROR(CheckSize());
    if (context_.origin.precision) result = builder_.Round(result, *context_.origin.precision);
    Formula formula{from_.place, from_.own_row, builder_.Finish(result), context_.spans_sheets};
    if (const std::optional<std::string_view> problem = FindUnsupported(formula.nodes))
      return in_.ErrorAt(0, *problem);
    return formula;
  }

 private:
  using Bindings = std::vector<std::pair<std::string, uint32_t>>;

  bool Next(char symbol) {
    in_.SkipWhitespace();
    return in_.Consume(symbol);
  }

  bool NextSeparator() { return Next(',') || Next(';'); }

  absl::Status CheckSize() {
    if (++context_.values <= kMaxValues && builder_.depth() <= kMaxChain) return absl::OkStatus();
    return in_.Error(absl::StrCat("with its names written out, a formula may have ", kMaxValues,
                                  " values, and ", kMaxChain, " operations in a chain"));
  }

  const BinaryOperator* PeekOperator() {
    in_.SkipWhitespace();
    const auto* const next = std::ranges::find_if(
        kOperators, [&](const BinaryOperator& op) { return in_.rest().starts_with(op.symbol); });
    return next == kOperators.end() ? nullptr : next;
  }

  absl::StatusOr<uint32_t> Binary(int least_precedence) {
    ASSIGN_OR_RETURN(uint32_t left, Unary());
    while (const BinaryOperator* op = PeekOperator()) {
      if (op->precedence < least_precedence) break;
      in_.Seek(in_.offset() + op->symbol.size());
      ASSIGN_OR_RETURN(const uint32_t right, Binary(op->precedence + 1));
      const bool is_last =
          least_precedence == 1 && context_.nesting == 0 && PeekOperator() == nullptr;
      left = builder_.Call(is_last ? op->when_last : op->symbol, {left, right}, lifts_);
    }
    return left;
  }

  absl::StatusOr<uint32_t> Unary() {
    int negations = 0;
    while (true) {
      if (Next('-')) {
        ++negations;
      } else if (!Next('+')) {
        break;
      }
    }
    RETURN_IF_ERROR(CheckSize());
    if (++context_.nesting > kMaxNesting) {
      return in_.Error(absl::StrCat("brackets, calls and names may nest ", kMaxNesting, " deep"));
    }
    ASSIGN_OR_RETURN(uint32_t node, Primary());
    while (in_.Consume(':')) {
      ASSIGN_OR_RETURN(const uint32_t other, Primary());
      const Node &one_end = builder_[node], &other_end = builder_[other];
      // Calc reads this as a reference over several sheets, and Excel as an error.
      if (one_end.kind == Node::Kind::kArea && other_end.kind == Node::Kind::kArea &&
          one_end.area.sheet != other_end.area.sheet) {
        return in_.Error("the two ends of a range are on different sheets");
      }
      node = builder_.Call(":", {node, other}, lifts_);
    }
    --context_.nesting;
    for (int i = 0; i < negations; ++i) node = builder_.Call("negate", {node}, lifts_);
    while (Next('%')) node = builder_.Call("/", {node, builder_.Literal({100})}, lifts_);
    return node;
  }

  absl::StatusOr<uint32_t> Primary() {
    const size_t start = in_.offset();
    if (in_.Consume('(')) {
      ASSIGN_OR_RETURN(const uint32_t inner, Binary(1));
      if (!Next(')')) return in_.Expected("\")\"");
      return inner;
    }
    if (in_.Consume('{')) return Matrix();
    if (in_.Peek() == '"') {
      ASSIGN_OR_RETURN(std::string text, in_.TakeQuoted('"'));
      return builder_.Literal(Value::Text(std::move(text)));
    }
    if (const std::optional<uint32_t> named = TakeError()) return *named;
    ASSIGN_OR_RETURN(const std::optional<SheetSpan> sheets, TakeSheets(in_, context_.names, from_));
    if (sheets) return OnSheets(*sheets, start);
    if (const std::optional<Area> area = TakeReference(from_.place.sheet))
      return builder_.Reference(*area);
    if (const std::optional<double> number = in_.TakeNumber()) return builder_.Literal({*number});
    const std::string_view word = in_.TakeWhile(IsInName);
    if (in_.Peek() == '[') {
      ASSIGN_OR_RETURN(const Area area, TakeTablePart(in_, context_.names, from_, word));
      return builder_.Reference(area);
    }
    if (word.empty()) return in_.Expected("a value");
    return Next('(') ? Call(word, start) : Name(word, from_.place.sheet, start);
  }

  std::optional<uint32_t> TakeError() {
    const std::optional<double> named = ErrorNamedAt(in_.rest());
    if (!named) return std::nullopt;
    in_.Seek(in_.offset() + ErrorName(*named).size());
    TakeReference(0);  // Deleting a sheet leaves references such as #REF!A1.
    return builder_.Literal({*named});
  }

  // If no reference comes next, the scanner does not move.
  std::optional<Area> TakeReference(int sheet) {
    if (is_macro_) return std::nullopt;
    if (!context_.column_named) return TakeArea(in_, context_.names, from_, sheet);
    Scanner ahead = in_;
    const std::string_view name = ahead.TakeWhile(IsInName);
    const bool is_whole = ahead.Consume(':');
    if (is_whole ? ahead.TakeWhile(IsInName) != name : ahead.Peek() == '(') return std::nullopt;
    const std::optional<int> column = context_.column_named(name);
    if (!column) return std::nullopt;
    in_ = ahead;
    return is_whole ? Area::Fixed({0, *column, *column, 1, context_.names.last_row})
                    : Area{0, *column, *column};
  }

  absl::StatusOr<uint32_t> OnSheets(SheetSpan sheets, size_t start) {
    if (const std::optional<uint32_t> named = TakeError()) return *named;
    std::optional<Area> area = TakeReference(sheets.first);
    if (sheets.first == sheets.last) {
      if (area) return builder_.Reference(*area);
      return Name(in_.TakeWhile(IsInName), sheets.first, start);
    }
    if (!area) return in_.Expected("a cell or a range");
    ExpressionBuilder::Arguments areas;
    for (; area->sheet <= sheets.last; ++area->sheet) {
      RETURN_IF_ERROR(CheckSize());
      areas.push_back(builder_.Reference(*area));
    }
    context_.spans_sheets = true;
    return builder_.Call("sheets", std::move(areas), lifts_);
  }

  absl::StatusOr<uint32_t> Matrix() {
    ExpressionBuilder::Arguments cells;
    size_t width = 0, rows = 0;
    do {
      do {
        ASSIGN_OR_RETURN(cells.emplace_back(), Unary());
        if (builder_[cells.back()].kind != Node::Kind::kLiteral)
          return in_.Error("an array holds only constants");
      } while (Next(','));
      if (++rows == 1) width = cells.size();
      if (cells.size() != rows * width) return in_.Error("an array's rows must be of one length");
    } while (Next(';'));
    if (!Next('}')) return in_.Expected("\"}\"");
    return builder_.Matrix(std::move(cells), width);
  }

  absl::StatusOr<uint32_t> Name(std::string_view word, int sheet, size_t start) {
    const std::string name = FoldCase(word);
    for (const auto& [bound, node] : std::views::reverse(bindings_)) {
      if (bound == name) return node;
    }
    if (const std::optional<double> constant = ConstantNamed(word))
      return builder_.Literal({*constant});
    if (is_macro_ && name == "nothing") return builder_.Literal({});
    for (const int scope : {sheet, Names::kEverySheet}) {
      const auto found = context_.names.definitions.find({scope, name});
      if (found == context_.names.definitions.end()) continue;
      Scanner text("formula", found->second.formula);
      Parser inner(context_, text, lifts_);
      inner.from_.written_column = found->second.column;
      inner.from_.written_row = found->second.row;
      absl::StatusOr<uint32_t> node = inner.Whole();
      if (node.ok() || context_.nesting > kMaxNesting / 2 ||
          absl::StrContains(node.status().message(), "(in the name"))
        return node;
      return WithContext(node.status(), absl::StrCat("in the name ", Quote(word)));
    }
    if (const NamedTable* table = word.empty() ? nullptr : FindTable(context_.names, from_, word)) {
      return builder_.Reference(Area::Fixed(table->data));
    }
    // Two kinds of word are refused rather than read as #NAME?: Excel's internal ones, which start
    // with _xl, and one before a colon, which may be meant as a sheet.
    if (context_.origin.takes_undefined_names && !word.empty() && !name.starts_with("_xl") &&
        in_.Peek() != ':') {
      return builder_.Literal({error(ERROR_NAME)});
    }
    return in_.ErrorAt(
        start, absl::StrCat(Quote(word), context_.column_named ? " is not an array"
                                                               : " is not a cell or a name"));
  }

  absl::StatusOr<uint32_t> Whole() {
    Next('=');
    ASSIGN_OR_RETURN(const uint32_t node, Binary(1));
    if (!in_.AtEnd()) return in_.Expected("an operator");
    return node;
  }

  // Parses a macro's definition or a default from the registry, with each parameter's name bound to
  // its argument.
  absl::StatusOr<uint32_t> Expand(std::string_view text, const Function& function,
                                  const ExpressionBuilder::Arguments& arguments) {
    Scanner scanner("formula", text);
    Parser inner(context_, scanner, lifts_);
    inner.is_macro_ = true;
    for (size_t i = 0; i < arguments.size(); ++i) {
      inner.bindings_.emplace_back(function.parameters[i].name, arguments[i]);
    }
    return inner.Whole();
  }

  absl::StatusOr<uint32_t> Call(std::string_view word, size_t start) {
    const std::string upper = absl::AsciiStrToUpper(word);
    const Function* function = FindFunction(is_macro_ ? word : absl::StripPrefix(upper, "_XLFN."));
    if (function == nullptr || (function->is_internal && !is_macro_))
      return in_.ErrorAt(start, absl::StrCat(Quote(upper), " is not a supported function"));
    if (function->binds_names) return Let();

    ExpressionBuilder::Arguments arguments;
    const auto misuse = [&] {
      return in_.ErrorAt(start, absl::StrCat("expected ", function->Signature()));
    };
    if (!Next(')')) {
      do {
        if (function->parameters.empty()) return misuse();
        ASSIGN_OR_RETURN(const uint32_t argument, Argument(*function, arguments));
        arguments.push_back(argument);
      } while (NextSeparator());
      if (!Next(')')) return in_.Expected("\",\" or \")\"");
    }
    if (!function->Takes(arguments.size())) return misuse();
    for (size_t i = arguments.size(); i < function->parameters.size(); ++i) {
      const std::string_view default_formula = function->parameters[i].default_formula.value_or("");
      if (default_formula.empty()) break;
      ASSIGN_OR_RETURN(const uint32_t argument, Expand(default_formula, *function, arguments));
      arguments.push_back(argument);
    }
    if (function->definition.empty()) return builder_.Call(*function, std::move(arguments), lifts_);
    return Expand(function->definition, *function,
                  builder_.Convert(*function, std::move(arguments), lifts_));
  }

  absl::StatusOr<uint32_t> Argument(const Function& function,
                                    const ExpressionBuilder::Arguments& earlier) {
    const Parameter& parameter = function.ParameterFor(earlier.size());
    in_.SkipWhitespace();
    if (in_.Peek() == ',' || in_.Peek() == ';' || in_.Peek() == ')') {
      // The Analysis ToolPak's functions do not read an empty required argument as 0.
      if (parameter.kind == Parameter::Kind::kStrict && !function.Takes(earlier.size()))
        return builder_.Literal({error(ERROR_NA)});
      if (!parameter.defaults_if_empty || earlier.size() >= function.parameters.size())
        return builder_.Literal({});
      return Expand(parameter.default_formula.value_or(""), function, earlier);
    }
    const bool is_aggregate = parameter.takes_range() && !function.keeps_implicit_intersection;
    const bool lifts = lifts_ || parameter.kind == Parameter::Kind::kArray ||
                       (is_aggregate && context_.origin.arrays == Origin::Arrays::kInAggregates);
    const bool outer = std::exchange(lifts_, is_macro_ ? lifts_ : lifts);
    absl::StatusOr<uint32_t> node = Binary(1);
    lifts_ = outer;
    return node;
  }

  absl::StatusOr<uint32_t> Let() {
    const size_t outer_bindings = bindings_.size();
    while (true) {
      in_.SkipWhitespace();
      const size_t start = in_.offset();
      const std::string_view name = in_.TakeWhile(IsInName);
      if (name.empty() || !NextSeparator()) {
        in_.Seek(start);
        break;
      }
      // LET came with dynamic arrays in Excel, so its values never undergo implicit intersection.
      const bool outer = std::exchange(lifts_, lifts_ || !is_macro_);
      ASSIGN_OR_RETURN(const uint32_t value, Binary(1));
      lifts_ = outer;
      bindings_.emplace_back(FoldCase(name), value);
      if (!NextSeparator()) return in_.Expected("\",\" and the result of LET");
    }
    ASSIGN_OR_RETURN(const uint32_t result, Binary(1));
    if (!Next(')')) return in_.Expected("\")\"");
    bindings_.resize(outer_bindings);
    return result;
  }

  Context& context_;
  ExpressionBuilder& builder_;
  Scanner& in_;
  bool lifts_;
  ReferenceBase from_;
  bool is_macro_ = false;
  Bindings bindings_;
};

absl::StatusOr<Formula> ParseRest(Scanner& in, const Names& names, const Origin& origin) {
  Context context(names, origin);
  ASSIGN_OR_RETURN(Formula formula,
                   Parser(context, in, origin.arrays == Origin::Arrays::kEverywhere).Parse());
  if (!in.AtEnd()) return in.Expected("an operator");
  return formula;
}

absl::StatusOr<Origin> TakeTarget(Scanner& in) {
  in.SkipWhitespace();
  const size_t start = in.offset();
  const std::optional<Corner> cell = TakeCorner(in);
  in.SkipWhitespace();
  if (!cell || !cell->column || !cell->row || !in.Consume('=')) {
    return in.ErrorAt(start, "expected a cell and \"=\", as in Z2=B2+C2");
  }
  return Origin{
      .place = {0, *cell->column}, .row = *cell->row, .arrays = Origin::Arrays::kInAggregates};
}

absl::Status In(std::string_view text, const absl::Status& status) {
  return WithContext(status, absl::StrCat("in ", Quote(text)));
}

}  // namespace

absl::StatusOr<Formula> ParseFormula(std::string_view text, const Names& names,
                                     const Origin& origin) {
  Scanner in("formula", text);
  return ParseRest(in, names, origin);
}

absl::StatusOr<Formula> ParseAssignment(std::string_view text, const Names& names) {
  Scanner in("formula", text);
  const absl::StatusOr<Origin> origin = TakeTarget(in);
  if (!origin.ok()) return In(text, origin.status());
  absl::StatusOr<Formula> formula = ParseRest(in, names, *origin);
  if (!formula.ok()) return In(text, formula.status());
  return formula;
}

absl::StatusOr<int64_t> FirstRowOf(std::string_view assignment) {
  Scanner in("formula", assignment);
  const absl::StatusOr<Origin> origin = TakeTarget(in);
  if (!origin.ok()) return In(assignment, origin.status());
  return origin->row;
}

absl::StatusOr<Formula> ParseExpression(Scanner& in, const ColumnNamed& column_named) {
  const Names names{.last_row = kMaxRows};
  Context context(names, {.arrays = Origin::Arrays::kInAggregates});
  context.column_named = column_named;
  return Parser(context, in, false).Parse();
}

}  // namespace quern::formula
