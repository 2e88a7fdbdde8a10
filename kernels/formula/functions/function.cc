#include "kernels/formula/functions/function.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace quern::formula {
namespace {

Parameter ReadParameter(std::string_view text) {
  using enum Parameter::Kind;
  Parameter parameter;
  if (const size_t equals = text.find('='); equals != std::string_view::npos) {
    parameter.default_formula = text.substr(equals + 1);
    text = text.substr(0, equals);
    parameter.defaults_if_empty = absl::ConsumeSuffix(&text, ":");
  }
  parameter.repeats = absl::ConsumeSuffix(&text, "...");
  for (const auto& [mark, kind] :
       {std::pair{"#", kNumber}, {"!", kStrict}, {"?", kFlag}, {"[]", kRange}, {"{}", kArray}}) {
    if (absl::ConsumeSuffix(&text, mark)) parameter.kind = kind;
  }
  parameter.is_date = absl::ConsumePrefix(&text, "@");
  parameter.name = text;
  return parameter;
}

size_t RepeatingCount(const Function& function) {
  return std::ranges::count(function.parameters, true, &Parameter::repeats);
}

}  // namespace

Function::Function(std::string_view usage, Role role)
    : FunctionProperties(PropertiesOf(role)), role(role) {
  const size_t open = usage.find('(');
  names = absl::StrSplit(usage.substr(0, open), '|');
  for (const std::string_view text :
       absl::StrSplit(usage.substr(open + 1, usage.size() - open - 2), ", ", absl::SkipEmpty())) {
    parameters.push_back(ReadParameter(text));
  }
}

const Parameter& Function::ParameterFor(size_t argument) const {
  if (argument < parameters.size()) return parameters[argument];
  const size_t repeating = std::max<size_t>(1, RepeatingCount(*this));
  return parameters[parameters.size() - repeating + (argument - parameters.size()) % repeating];
}

bool Function::TakesValue(size_t argument) const {
  const size_t added = repeats_first_range ? 1 : 0;
  return argument >= added && !ParameterFor(argument - added).takes_range();
}

bool Function::Takes(size_t arguments) const {
  if (arguments < parameters.size()) return parameters[arguments].default_formula.has_value();
  const size_t extra = arguments - parameters.size(), repeating = RepeatingCount(*this);
  return repeating == 0 ? extra == 0 : extra % repeating == 0;
}

std::string Function::Signature() const {
  const std::string list =
      absl::StrJoin(parameters, ", ", [](std::string* out, const Parameter& parameter) {
        absl::StrAppend(out, parameter.default_formula ? "[" : "", parameter.name,
                        parameter.default_formula ? "]" : "");
      });
  return absl::StrCat(name(), "(", list, RepeatingCount(*this) > 0 ? ", ...)" : ")");
}

const Function* FindFunction(std::string_view name) {
  static const auto* const by_name = [] {
    auto* map = new absl::flat_hash_map<std::string_view, const Function*>;
    for (const Function& function : AllFunctions()) {
      for (const std::string_view each : function.names) map->emplace(each, &function);
    }
    return map;
  }();
  const auto found = by_name->find(name);
  return found == by_name->end() ? nullptr : found->second;
}

}  // namespace quern::formula
