#include "kernels/arrays/script.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/scanner.h"
#include "kernels/arrays/operations.h"
#include "kernels/formula/language/parser.h"

namespace quern::arrays {
namespace {

constexpr size_t kMaxNameBytes = 64;

bool IsInName(char c) { return absl::ascii_isalnum(c) || c == '_'; }

bool IsName(std::string_view text) {
  return !text.empty() && text.size() <= kMaxNameBytes && !absl::ascii_isdigit(text[0]) &&
         std::ranges::all_of(text, IsInName);
}

}  // namespace

class StepParser {
 public:
  StepParser(Script& script, std::string_view text)
      : script_(script), in_("step", text), step_{std::string(text)} {}

  absl::Status Parse() {
    std::vector<std::string> names;
    do {
      ASSIGN_OR_RETURN(names.emplace_back(), TakeName("a name, as in y = sort(x)"));
    } while (Next(','));
    if (!Next('=')) return in_.Expected("\"=\", as in y = sort(x)");
    ASSIGN_OR_RETURN(const std::string name, TakeName("an operation"));
    step_.operation = FindOperation(absl::AsciiStrToLower(name));
    if (step_.operation == nullptr) {
      return in_.ErrorAt(start_, absl::StrCat(Quote(name), " is not one of ", OperationNames()));
    }
    if (!Next('(')) return in_.Expected("\"(\"");
    RETURN_IF_ERROR(TakeArguments());
    if (names.size() > step_.operation->results.size()) {
      return in_.ErrorAt(0, absl::StrCat("too many names for ", step_.operation->usage));
    }
    AddToScript(std::move(names));
    return absl::OkStatus();
  }

 private:
  bool Next(char symbol) {
    in_.SkipWhitespace();
    return in_.Consume(symbol);
  }

  absl::StatusOr<std::string> TakeName(std::string_view what) {
    in_.SkipWhitespace();
    start_ = in_.offset();
    const std::string_view name = in_.TakeWhile(IsInName);
    if (IsName(name)) return std::string(name);
    in_.Seek(start_);
    return in_.Expected(what);
  }

  absl::Status SyntaxError(std::string_view what) const {
    return WithContext(in_.Expected(what), absl::StrCat("the form is ", step_.operation->usage));
  }

  absl::Status TakeArguments() {
    const Operation& operation = *step_.operation;
    for (size_t i = 0; i < operation.parameters.size(); ++i) {
      if (i >= operation.required && TakeWrap()) break;
      if (i > 0 && !Next(',')) {
        if (i == operation.required || i >= operation.required + operation.optional_together) break;
        return SyntaxError("\",\"");
      }
      in_.SkipWhitespace();
      start_ = in_.offset();
      RETURN_IF_ERROR(TakeArgument(operation.parameters[i]));
    }
    if (!step_.wraps) TakeWrap();
    if (!Next(')')) return SyntaxError("\")\"");
    in_.SkipWhitespace();
    if (!in_.AtEnd()) return in_.Expected("the end of the step");
    return operation.check == nullptr ? absl::OkStatus() : operation.check(step_);
  }

  // It may follow any of the optional arguments.
  bool TakeWrap() {
    const size_t before = in_.offset();
    if (step_.operation->may_wrap() && Next(',')) {
      in_.SkipWhitespace();
      step_.wraps = absl::EqualsIgnoreCase(in_.TakeWhile(IsInName), "wrap");
    }
    if (!step_.wraps) in_.Seek(before);
    return step_.wraps;
  }

  absl::Status TakeArgument(Parameter parameter) {
    using enum Parameter;
    if (parameter == kFormula) return TakeFormula();
    const std::string_view word = absl::StripTrailingAsciiWhitespace(
        in_.TakeWhile([](char c) { return c != ',' && c != ')'; }));
    if (word.empty()) return SyntaxError("an argument");
    switch (parameter) {
      case kType:
        return Choose(word, kTypeNames, step_.type);
      case kFold:
        return Choose(word, std::to_array<std::string_view>({"sum", "product", "min", "max"}),
                      step_.fold);
      case kOrder:
        return Choose(word, std::to_array<std::string_view>({"ascending", "descending"}),
                      step_.is_descending);
      case kCount:
      case kSeed:
      case kReal:
      case kElement:
      case kDifference:
        return TakeNumber(parameter, word);
      default:
        return TakeArray(parameter, word);
    }
  }

  template <typename Choice>
  absl::Status Choose(std::string_view word, std::span<const std::string_view> choices,
                      Choice& choice) const {
    const auto found = std::ranges::find(choices, absl::AsciiStrToLower(word));
    if (found == choices.end()) {
      return in_.ErrorAt(
          start_, absl::StrCat(Quote(word), " is not one of ", absl::StrJoin(choices, ", ")));
    }
    choice = static_cast<Choice>(found - choices.begin());
    return absl::OkStatus();
  }

  absl::Status TakeNumber(Parameter parameter, std::string_view word) {
    int type = parameter == Parameter::kReal ? F64 : U64;
    if (parameter == Parameter::kElement) type = step_.type;
    if (parameter == Parameter::kDifference) type = is_float(step_.type) ? F64 : I64;
    const absl::StatusOr<u64> bits = ParseElement(type, word);
    if (parameter == Parameter::kCount && bits.value_or(UINT64_MAX) > kMaxLength) {
      return in_.ErrorAt(start_,
                         absl::StrCat(Quote(word), " is not a whole number from 0 to 2^31"));
    }
    if (!bits.ok()) {
      return in_.ErrorAt(start_,
                         absl::StrCat(Quote(word), " is not a value of ", kTypeNames[type]));
    }
    step_.numbers.push_back(is_float(type) ? bits_of(to_double(type, *bits))
                                           : widened(type, *bits));
    return absl::OkStatus();
  }

  absl::Status TakeArray(Parameter parameter, std::string_view name) {
    const auto found = script_.names_.find(name);
    if (found == script_.names_.end()) {
      return in_.ErrorAt(start_,
                         absl::StrCat(Quote(name), " is no input, and no earlier step made it"));
    }
    const int type = script_.slots_[found->second].type;
    const auto mismatch = [&](std::string_view wanted) {
      return in_.ErrorAt(start_, absl::StrCat(name, " holds ", kTypeNames[type], ", not ", wanted,
                                              "; convert it first"));
    };
    if (parameter == Parameter::kIndices && is_float(type)) return mismatch("integers");
    if (parameter == Parameter::kLikeFirst && type != script_.slots_[step_.inputs[0]].type) {
      return mismatch(kTypeNames[script_.slots_[step_.inputs[0]].type]);
    }
    step_.inputs.push_back(found->second);
    return absl::OkStatus();
  }

  absl::Status TakeFormula() {
    const auto column_named = [&](std::string_view name) -> std::optional<int> {
      const auto found = script_.names_.find(name);
      if (found == script_.names_.end()) return std::nullopt;
      if (std::ranges::count(step_.columns, found->second) == 0)
        step_.columns.push_back(found->second);
      return std::ranges::find(step_.columns, found->second) - step_.columns.begin();
    };
    ASSIGN_OR_RETURN(step_.formula, formula::ParseExpression(in_, column_named));
    if (step_.columns.empty()) return in_.ErrorAt(start_, "the formula must read an array");
    step_.formula->place.column = static_cast<int>(step_.columns.size());
    return absl::OkStatus();
  }

  Slot SlotOf(const ResultSpec& result) const {
    const auto slot = [&](ShapeSource source) -> Slot {
      switch (source) {
        case ShapeSource::kFirst:
          return script_.slots_[step_.inputs[0]];
        case ShapeSource::kSecond:
          return script_.slots_[step_.inputs[1]];
        case ShapeSource::kArgument:
          return {step_.type, step_.numbers.empty() ? 0 : step_.numbers[0]};
        case ShapeSource::kFormula:
          return {F64, script_.slots_[step_.columns[0]].max_length};
        default:
          return {I64, 1};
      }
    };
    return {slot(result.type).type, slot(result.length).max_length};
  }

  void AddToScript(std::vector<std::string> names) {
    const size_t steps = script_.steps_.size() + 1;
    for (const size_t slot : step_.inputs) script_.slots_[slot].steps_needed = steps;
    for (const size_t slot : step_.columns) script_.slots_[slot].steps_needed = steps;
    for (const ResultSpec& result : step_.operation->results) {
      step_.outputs.push_back(script_.slots_.size());
      script_.slots_.emplace_back(SlotOf(result)).steps_needed = steps;
    }
    for (size_t i = 0; i < names.size(); ++i) script_.names_[names[i]] = step_.outputs[i];
    script_.last_names_ = std::move(names);
    script_.steps_.push_back(std::move(step_));
  }

  Script& script_;
  Scanner in_;
  size_t start_ = 0;  // Of the latest name or argument.
  Step step_;
};

absl::Status Script::AddInput(const std::string& name, Array array) {
  if (!IsName(name)) {
    return InvalidInput("request", absl::StrCat(Quote(name), " is not a name of up to ",
                                                kMaxNameBytes, " letters, digits and underscores"));
  }
  names_[name] = slots_.size();
  slots_.push_back({array.type, array.length()});
  inputs_.push_back(std::move(array));
  return absl::OkStatus();
}

absl::Status Script::AddStep(std::string_view text) {
  if (steps_.size() == kMaxSteps) {
    return InvalidInput("request", absl::StrCat("it may have ", kMaxSteps, " steps"));
  }
  const absl::Status status = StepParser(*this, text).Parse();
  return status.ok() ? status : WithContext(status, absl::StrCat("in ", Quote(text)));
}

absl::Status Script::AddResult(std::string_view name) {
  const auto found = names_.find(name);
  if (found == names_.end()) {
    return InvalidInput("request", absl::StrCat("no input or step gives ", Quote(name)));
  }
  slots_[found->second].steps_needed = SIZE_MAX;
  results_.push_back(found->second);
  return absl::OkStatus();
}

}  // namespace quern::arrays
