#include "kernels/formula/functions/function_row.h"

namespace quern::formula {

FunctionRow FunctionRow::Scalar(std::string_view usage, Role role, std::string_view symbol,
                                decltype(Function::evaluate) evaluate) {
  FunctionRow row(usage, role);
  row.function_.symbol = symbol;
  row.function_.evaluate = evaluate;
  return row;
}

FunctionRow FunctionRow::Series(std::string_view usage, std::string_view symbol,
                                decltype(Function::evaluate_series) evaluate) {
  FunctionRow row(usage, Role::kSeries);
  row.function_.symbol = symbol;
  row.function_.evaluate_series = evaluate;
  row.function_.is_in_library = true;
  return row;
}

FunctionRow FunctionRow::Fold(std::string_view usage, Role role, int fold, std::string_view symbol,
                              decltype(Function::finish) finish) {
  FunctionRow row(usage, role);
  row.function_.fold = fold;
  row.function_.symbol = symbol;
  row.function_.finish = finish;
  return row;
}

FunctionRow& FunctionRow::RefusesLogicals() {
  for (Parameter& parameter : function_.parameters) {
    if (parameter.kind == Parameter::Kind::kValue) parameter.kind = Parameter::Kind::kStrict;
  }
  return *this;
}

FunctionRow Defined(std::string_view usage, std::string_view definition) {
  return FunctionRow(usage, Role::kDefined).Definition(definition);
}

FunctionRow OrderStatistic(std::string_view usage, int statistic) {
  return FunctionRow(usage, Role::kOrder).Statistic(statistic);
}

}  // namespace quern::formula
