#include "kernels/formula/language/functions.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "kernels/formula/cells/maths.h"
#include "kernels/formula/cells/value.h"

// A function under cells/, with its name for kernels.
#define DEFINED_BY(function) \
  Definition<function> { #function }

namespace quern::formula {
namespace {

using Form = Function::Form;

template <auto kFunction>
struct Definition {
  std::string_view symbol;
};

template <typename... Parameters>
constexpr size_t ParameterCount(double (* /*function*/)(Parameters...)) {
  return sizeof...(Parameters);
}

template <auto kFunction>
constexpr Function Numeric(std::string_view name, Definition<kFunction> definition,
                           std::optional<double> default_argument = std::nullopt) {
  constexpr size_t kArity = ParameterCount(kFunction);
  return {name,
          Form::kNumeric,
          definition.symbol,
          kArity,
          default_argument,
          []([[maybe_unused]] Texts texts, const double* arguments) {
            std::array<double, kArity> numbers{};
            for (double& number : numbers) {
              number = to_number(texts, *arguments++);
              if (is_error(number)) return number;
            }
            return checked(std::apply(kFunction, numbers));
          }};
}

template <auto kFunction>
constexpr Function OnCells(std::string_view name, Form form, Definition<kFunction> definition,
                           std::optional<double> default_argument = std::nullopt) {
  constexpr size_t kArity = ParameterCount(kFunction) - 1;
  return {name,
          form,
          definition.symbol,
          kArity,
          default_argument,
          [](Texts texts, const double* arguments) {
            std::array<double, kArity> cells{};
            std::copy_n(arguments, kArity, cells.begin());
            return std::apply([&](auto... cell) { return kFunction(texts, cell...); }, cells);
          }};
}

template <auto kFunction>
constexpr Function Comparison(std::string_view name, Definition<kFunction> definition) {
  Function function = OnCells(name, Form::kTest, definition);
  function.orders_text = true;
  return function;
}

template <auto kFinish>
constexpr Function Aggregate(std::string_view name, int fold, Definition<kFinish> definition) {
  return {.name = name,
          .form = Form::kAggregate,
          .symbol = definition.symbol,
          .fold = fold,
          .finish = kFinish};
}

constexpr Function Transparent(size_t arguments, Function function) {
  function.transparent_arguments = arguments;
  return function;
}

}  // namespace

std::span<const Function> AllFunctions() {
  static const std::array functions = std::to_array<Function>({
      // Operators. Names in lower case cannot be written in a formula; the parser picks them.
      Transparent(2, Numeric("+", DEFINED_BY(op_add))),
      Transparent(2, Numeric("-", DEFINED_BY(op_subtract))),
      Transparent(2, Numeric("*", DEFINED_BY(op_multiply))),
      Transparent(1, Numeric("/", DEFINED_BY(op_divide))),
      Numeric("^", DEFINED_BY(op_power)),
      Transparent(1, Numeric("negate", DEFINED_BY(op_negate))),
      Numeric("last +", DEFINED_BY(op_last_add)),
      Numeric("last -", DEFINED_BY(op_last_subtract)),
      OnCells("&", Form::kText, DEFINED_BY(op_join)),
      Comparison("=", DEFINED_BY(op_equal)),
      Comparison("<>", DEFINED_BY(op_unequal)),
      Comparison("<", DEFINED_BY(op_less)),
      Comparison("<=", DEFINED_BY(op_at_most)),
      Comparison(">", DEFINED_BY(op_greater)),
      Comparison(">=", DEFINED_BY(op_at_least)),

      // Logic
      OnCells("IF", Form::kChoice, DEFINED_BY(fn_if), logical(false)),
      OnCells("IFERROR", Form::kChoice, DEFINED_BY(fn_iferror)),
      OnCells("NOT", Form::kTest, DEFINED_BY(fn_not)),
      OnCells("ISBLANK", Form::kTest, DEFINED_BY(fn_isblank)),
      OnCells("ISERROR", Form::kTest, DEFINED_BY(fn_iserror)),
      OnCells("ISNUMBER", Form::kTest, DEFINED_BY(fn_isnumber)),
      OnCells("ISTEXT", Form::kTest, DEFINED_BY(fn_istext)),
      Aggregate("AND", FOLD_TRUTHS, DEFINED_BY(fn_and)),
      Aggregate("OR", FOLD_TRUTHS, DEFINED_BY(fn_or)),
      Aggregate("XOR", FOLD_TRUTHS, DEFINED_BY(fn_xor)),

      // Aggregates
      Aggregate("AVERAGE", FOLD_SUM, DEFINED_BY(fn_average)),
      Aggregate("COUNT", FOLD_SUM, DEFINED_BY(fn_count)),
      Aggregate("COUNTA", FOLD_FILLED, DEFINED_BY(fn_count)),
      Aggregate("MAX", FOLD_MAX, DEFINED_BY(fn_total)),
      Aggregate("MIN", FOLD_MIN, DEFINED_BY(fn_total)),
      Aggregate("PRODUCT", FOLD_PRODUCT, DEFINED_BY(fn_total)),
      Aggregate("SUM", FOLD_SUM, DEFINED_BY(fn_total)),
      Aggregate("SUMSQ", FOLD_SQUARES, DEFINED_BY(fn_total)),

      // Rounding
      Numeric("CEILING", DEFINED_BY(fn_ceiling)),
      Numeric("EVEN", DEFINED_BY(fn_even)),
      Numeric("FLOOR", DEFINED_BY(fn_floor)),
      Numeric("INT", DEFINED_BY(fn_int)),
      Numeric("MOD", DEFINED_BY(fn_mod)),
      Numeric("MROUND", DEFINED_BY(fn_mround)),
      Numeric("ODD", DEFINED_BY(fn_odd)),
      Numeric("QUOTIENT", DEFINED_BY(fn_quotient)),
      Numeric("ROUND", DEFINED_BY(fn_round), 0),
      Numeric("ROUNDDOWN", DEFINED_BY(fn_rounddown), 0),
      Numeric("ROUNDUP", DEFINED_BY(fn_roundup), 0),
      Numeric("TRUNC", DEFINED_BY(fn_rounddown), 0),

      // Mathematics
      Transparent(1, Numeric("ABS", DEFINED_BY(fn_abs))),
      Numeric("COMBIN", DEFINED_BY(fn_combin)),
      Numeric("EXP", DEFINED_BY(fn_exp)),
      Numeric("FACT", DEFINED_BY(fn_fact)),
      Transparent(1, Numeric("LN", DEFINED_BY(fn_ln))),
      Numeric("LOG", DEFINED_BY(fn_log), 10),
      Numeric("LOG10", DEFINED_BY(fn_log10)),
      Numeric("PI", DEFINED_BY(fn_pi)),
      Numeric("POWER", DEFINED_BY(op_power)),
      Numeric("SIGN", DEFINED_BY(fn_sign)),
      Transparent(1, Numeric("SQRT", DEFINED_BY(fn_sqrt))),
      Numeric("SQRTPI", DEFINED_BY(fn_sqrtpi)),

      // Trigonometry
      Numeric("ACOS", DEFINED_BY(fn_acos)),
      Numeric("ACOSH", DEFINED_BY(fn_acosh)),
      Numeric("ACOT", DEFINED_BY(fn_acot)),
      Numeric("ACOTH", DEFINED_BY(fn_acoth)),
      Numeric("ASIN", DEFINED_BY(fn_asin)),
      Numeric("ASINH", DEFINED_BY(fn_asinh)),
      Numeric("ATAN", DEFINED_BY(fn_atan)),
      Numeric("ATAN2", DEFINED_BY(fn_atan2)),
      Numeric("ATANH", DEFINED_BY(fn_atanh)),
      Numeric("COS", DEFINED_BY(fn_cos)),
      Numeric("COSH", DEFINED_BY(fn_cosh)),
      Numeric("COT", DEFINED_BY(fn_cot)),
      Numeric("COTH", DEFINED_BY(fn_coth)),
      Numeric("CSC", DEFINED_BY(fn_csc)),
      Numeric("CSCH", DEFINED_BY(fn_csch)),
      Numeric("DEGREES", DEFINED_BY(fn_degrees)),
      Numeric("RADIANS", DEFINED_BY(fn_radians)),
      Numeric("SEC", DEFINED_BY(fn_sec)),
      Numeric("SECH", DEFINED_BY(fn_sech)),
      Numeric("SIN", DEFINED_BY(fn_sin)),
      Numeric("SINH", DEFINED_BY(fn_sinh)),
      Numeric("TAN", DEFINED_BY(fn_tan)),
      Numeric("TANH", DEFINED_BY(fn_tanh)),

      // Distributions
      Numeric("NORMSDIST", DEFINED_BY(fn_normsdist)),
      Numeric("NORM.S.DIST", DEFINED_BY(fn_norm_s_dist)),
  });
  return functions;
}

const Function* FindFunction(std::string_view name) {
  const std::span<const Function> functions = AllFunctions();
  const auto found = std::ranges::find(functions, name, &Function::name);
  return found == functions.end() ? nullptr : &*found;
}

}  // namespace quern::formula
