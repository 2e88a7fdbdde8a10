#include "kernels/formula/language/parser.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"

namespace quern::formula {
namespace {

struct BinaryOperator {
  std::string_view symbol;
  int precedence;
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
    {"+", 3},
    {"-", 3},
    {"*", 4},
    {"/", 4},
    {"^", 5},
}};

struct Expression {
  uint32_t node;
  bool ends_in_operator = false;  // As opposed to a bracket, a call or a single value.
};

struct NodeHash {
  size_t operator()(const Node& node) const {
    size_t hash =
        absl::HashOf(bits_of(node.literal.cell), node.literal.text, node.function, Of(node.area));
    for (const Node::Argument& argument : node.arguments) {
      hash = absl::HashOf(hash, argument.node, Of(argument.range.value_or(Area())));
    }
    return hash;
  }

  static size_t Of(const Area& area) {
    return absl::HashOf(area.first_column, area.top.row, area.bottom.row);
  }
};

class Parser {
 public:
  explicit Parser(Scanner& in, ColumnNamed column_named = nullptr)
      : in_(in), column_named_(std::move(column_named)) {}

  absl::StatusOr<Formula> ParseWithTarget() {
    in_.SkipWhitespace();
    const size_t start = in_.offset();
    const std::optional<Area> target = TakeArea(in_, 0);
    if (!target || !IsOneCell(*target) || !Next('=')) {
      return in_.ErrorAt(start, "expected a cell and \"=\", as in Z2=B2+C2");
    }
    ASSIGN_OR_RETURN(Formula formula, ParseIn(target->first_column, target->top.row));
    if (!in_.AtEnd()) return in_.Expected("an operator");
    return formula;
  }

  absl::StatusOr<Formula> ParseIn(int column, int64_t row) {
    if (in_.offset() + in_.rest().size() > kMaxFormulaBytes) {
      return in_.ErrorAt(0, absl::StrCat("a formula may have ", kMaxFormulaBytes, " bytes"));
    }
    formula_.column = column;
    formula_.first_row = row;
    ASSIGN_OR_RETURN(const Expression result, Binary(1));

    // The result is always the newest node, as nothing before it can have held the whole formula.
    Node& last = formula_.nodes.back();
    if (result.ends_in_operator && (last.function->name == "+" || last.function->name == "-")) {
      last.function = FindFunction(absl::StrCat("last ", last.function->name));
    }
    return std::move(formula_);
  }

 private:
  static bool IsOneCell(const Area& area) {
    return area.first_column == area.last_column && area.top == area.bottom;
  }

  bool Next(char symbol) {
    in_.SkipWhitespace();
    return in_.Consume(symbol);
  }

  // Does not move unless one comes next.
  std::optional<Area> TakeReference() {
    if (!column_named_) return TakeArea(in_, formula_.first_row);
    const auto take_name = [](Scanner& in) {
      return in.TakeWhile([](char c) { return absl::ascii_isalnum(c) || c == '_'; });
    };
    Scanner ahead = in_;
    const std::string_view name = take_name(ahead);
    const bool is_whole = ahead.Consume(':');
    if (is_whole ? take_name(ahead) != name : ahead.Peek() == '(') return std::nullopt;
    const std::optional<int> column = column_named_(name);
    if (!column) return std::nullopt;
    in_ = ahead;
    return is_whole ? Area{*column, *column, {1, true}, {kMaxRows, true}} : Area{*column, *column};
  }

  uint32_t Add(Node node) {
    const auto [known, is_new] = indices_.try_emplace(node, formula_.nodes.size());
    if (is_new) formula_.nodes.push_back(std::move(node));
    return known->second;
  }

  uint32_t AddLiteral(Value value) {
    return Add({.kind = Node::Kind::kLiteral, .literal = std::move(value)});
  }

  uint32_t AddCall(std::string_view name, std::vector<Node::Argument> arguments) {
    return Add({.kind = Node::Kind::kCall,
                .function = FindFunction(name),
                .arguments = std::move(arguments)});
  }

  // Squaring, and dividing by a power of two, are multiplications with the very same result.
  uint32_t AddOperator(std::string_view symbol, uint32_t left, uint32_t right) {
    const Node& operand = formula_.nodes[right];
    const double literal = operand.kind == Node::Kind::kLiteral ? operand.literal.cell : blank();
    int exponent = 0;
    if (symbol == "^" && literal == 2) return AddCall("*", {{left}, {left}});
    if (symbol == "/" && std::frexp(literal, &exponent) == 0.5 && std::abs(exponent) < 1000) {
      return AddCall("*", {{left}, {AddLiteral({1 / literal})}});
    }
    return AddCall(symbol, {{left}, {right}});
  }

  absl::StatusOr<Expression> Binary(int least_precedence) {
    Expression left{};
    ASSIGN_OR_RETURN(left.node, Unary());
    while (true) {
      in_.SkipWhitespace();
      const auto* const next = std::ranges::find_if(
          kOperators, [&](const BinaryOperator& op) { return in_.rest().starts_with(op.symbol); });
      if (next == kOperators.end() || next->precedence < least_precedence) return left;
      in_.Seek(in_.offset() + next->symbol.size());
      ASSIGN_OR_RETURN(const Expression right, Binary(next->precedence + 1));
      left = {AddOperator(next->symbol, left.node, right.node), true};
    }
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
    if (++depth_ > kMaxNesting) {
      return in_.Error(absl::StrCat("brackets and calls may nest ", kMaxNesting, " deep"));
    }
    ASSIGN_OR_RETURN(uint32_t node, Primary());
    --depth_;
    for (int i = 0; i < negations; ++i) node = AddCall("negate", {{node}});
    while (Next('%')) node = AddOperator("/", node, AddLiteral({100}));
    return node;
  }

  absl::StatusOr<uint32_t> Primary() {
    const size_t start = in_.offset();
    if (in_.Consume('(')) {
      ASSIGN_OR_RETURN(const Expression inner, Binary(1));
      if (!Next(')')) return in_.Expected("\")\"");
      return inner.node;
    }
    if (in_.Peek() == '"') {
      ASSIGN_OR_RETURN(std::string text, in_.TakeQuoted('"'));
      return AddLiteral(Value::Text(std::move(text)));
    }
    if (const std::optional<double> named = ErrorNamedAt(in_.rest())) {
      in_.Seek(start + ErrorName(*named).size());
      return AddLiteral({*named});
    }
    if (const std::optional<double> number = in_.TakeNumber()) return AddLiteral({*number});
    if (const std::optional<Area> area = TakeReference()) {
      if (IsOneCell(*area)) return Add({.kind = Node::Kind::kCell, .area = *area});
      return in_.ErrorAt(start, "a range can only be a whole argument of an aggregate such as SUM");
    }
    if (!absl::ascii_isalpha(in_.Peek()) && in_.Peek() != '_') return in_.Expected("a value");
    return Name();
  }

  absl::StatusOr<uint32_t> Name() {
    const size_t start = in_.offset();
    const std::string written = absl::AsciiStrToUpper(
        in_.TakeWhile([](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '_'; }));
    const std::string_view name = absl::StripPrefix(written, "_XLFN.");
    const bool is_call = Next('(');
    if (name == "TRUE" || name == "FALSE" || (name == "ROW" && is_call)) {
      if (is_call && !Next(')')) return in_.Expected("\")\"");
      return name == "ROW" ? Add({.kind = Node::Kind::kRow})
                           : AddLiteral({logical(name == "TRUE")});
    }
    const Function* function = is_call ? FindFunction(name) : nullptr;
    if (function == nullptr) {
      return in_.ErrorAt(start, absl::StrCat(Quote(name), is_call ? " is not a supported function"
                                                          : column_named_ ? " is not an array"
                                                                          : " is not a cell"));
    }

    const bool is_aggregate = function->form == Function::Form::kAggregate;
    ASSIGN_OR_RETURN(std::vector<Node::Argument> arguments, Arguments(is_aggregate));
    if (function->default_argument && arguments.size() + 1 == function->arity) {
      arguments.push_back({AddLiteral({*function->default_argument})});
    }
    if (is_aggregate ? arguments.empty() : arguments.size() != function->arity) {
      const std::string wanted = is_aggregate ? "1 or more"
                                 : function->default_argument
                                     ? absl::StrCat(function->arity - 1, " or ", function->arity)
                                     : absl::StrCat(function->arity);
      return in_.ErrorAt(start, absl::StrFormat("%s takes %s argument%s, not %d", name, wanted,
                                                wanted == "1" ? "" : "s", arguments.size()));
    }
    return AddCall(name, std::move(arguments));
  }

  absl::StatusOr<std::vector<Node::Argument>> Arguments(bool takes_ranges) {
    std::vector<Node::Argument> arguments;
    if (Next(')')) return arguments;
    do {
      in_.SkipWhitespace();
      const size_t start = in_.offset();
      const std::optional<Area> range = takes_ranges ? TakeRange() : std::nullopt;
      if (AtArgumentEnd()) {
        arguments.push_back(range ? Node::Argument{.range = range}
                                  : Node::Argument{AddLiteral({0})});
      } else {
        in_.Seek(start);
        ASSIGN_OR_RETURN(const Expression argument, Binary(1));
        arguments.push_back({argument.node});
      }
    } while (Next(',') || Next(';'));
    if (!Next(')')) return in_.Expected("\",\" or \")\"");
    return arguments;
  }

  // A reference, in any number of brackets. Does not move unless one comes next.
  std::optional<Area> TakeRange() {
    const size_t start = in_.offset();
    int brackets = 0;
    while (Next('(')) ++brackets;
    const std::optional<Area> area = TakeReference();
    while (brackets > 0 && Next(')')) --brackets;
    if (area && brackets == 0) return area;
    in_.Seek(start);
    return std::nullopt;
  }

  bool AtArgumentEnd() {
    in_.SkipWhitespace();
    return in_.Peek() == ',' || in_.Peek() == ';' || in_.Peek() == ')';
  }

  Scanner& in_;
  const ColumnNamed column_named_;
  Formula formula_{};
  absl::flat_hash_map<Node, uint32_t, NodeHash> indices_;
  int depth_ = 0;
};

}  // namespace

absl::StatusOr<Formula> ParseFormula(std::string_view text) {
  Scanner in("formula", text);
  absl::StatusOr<Formula> formula = Parser(in).ParseWithTarget();
  if (formula.ok()) return formula;
  return WithContext(formula.status(), absl::StrCat("in ", Quote(text)));
}

absl::StatusOr<Formula> ParseExpression(Scanner& in, ColumnNamed column_named) {
  return Parser(in, std::move(column_named)).ParseIn(0, 1);
}

}  // namespace quern::formula
