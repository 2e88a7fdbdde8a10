#include "kernels/likelihood/model/syntax.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"

namespace quern::likelihood {
namespace {

// Beyond this ratio the small rates drown in the rounding of the large ones.
constexpr double kMaxValue = 1e6;
constexpr size_t kMaxBytes = size_t{1} << 20;

bool ConsumeMark(Scanner& in, char mark) {
  in.SkipWhitespace();
  return in.Consume(mark);
}

absl::StatusOr<double> ReadValue(Scanner& in) {
  in.SkipWhitespace();
  const size_t start = in.offset();
  const std::optional<double> value = in.TakeNumber();
  if (!value) return in.Expected("a number");
  if (*value >= 0 && *value <= kMaxValue) return *value;
  return in.ErrorAt(start, absl::StrFormat("a value must be from 0 to %.0f", kMaxValue));
}

// Leaves the braces of MIX unread.
absl::StatusOr<Term> ReadTerm(Scanner& in) {
  in.SkipWhitespace();
  Term term{.start = in.offset(), .name = in.TakeWhile([](char c) {
              return !absl::ascii_isspace(c) && !absl::StrContains("+*{},:", c);
            })};
  if (term.name.empty()) return in.Expected("a name such as GTR, F, I or G4");
  if (absl::EqualsIgnoreCase(term.name, "MIX") || !ConsumeMark(in, '{')) return term;
  do {
    ASSIGN_OR_RETURN(term.values.emplace_back(), ReadValue(in));
  } while (ConsumeMark(in, ',') || in.Consume('/'));
  if (!in.Consume('}')) return in.Expected("\",\" or \"}\"");
  return term;
}

absl::Status ReadModifiers(Scanner& in, Phrase& phrase) {
  for (in.SkipWhitespace(); in.Peek() == '+' || in.Peek() == '*'; in.SkipWhitespace()) {
    const bool is_star = in.Take() == '*';
    ASSIGN_OR_RETURN(phrase.terms.emplace_back(), ReadTerm(in));
    phrase.terms.back().follows_star = is_star;
  }
  return absl::OkStatus();
}

absl::Status ReadMixture(Scanner& in, std::vector<Phrase>& phrases) {
  if (!ConsumeMark(in, '{')) return in.Expected("\"{\" and the models to mix");
  do {
    Phrase& phrase = phrases.emplace_back();
    ASSIGN_OR_RETURN(phrase.terms.emplace_back(), ReadTerm(in));
    RETURN_IF_ERROR(ReadModifiers(in, phrase));
    for (std::optional<double>* number : {&phrase.rate, &phrase.weight}) {
      if (!ConsumeMark(in, ':')) break;
      ASSIGN_OR_RETURN(*number, ReadValue(in));
    }
  } while (ConsumeMark(in, ','));
  return in.Consume('}') ? absl::OkStatus() : in.Expected("\",\" or \"}\"");
}

}  // namespace

absl::StatusOr<ModelSyntax> ReadModelSyntax(Scanner& in) {
  if (in.rest().size() > kMaxBytes) return in.Error("it is longer than 1 MiB");
  ModelSyntax syntax;
  ASSIGN_OR_RETURN(syntax.whole.terms.emplace_back(), ReadTerm(in));
  if (absl::EqualsIgnoreCase(syntax.whole.terms[0].name, "MIX")) {
    RETURN_IF_ERROR(ReadMixture(in, syntax.mixed));
  }
  RETURN_IF_ERROR(ReadModifiers(in, syntax.whole));
  if (!in.AtEnd()) return in.Expected("\"+\"");
  return syntax;
}

}  // namespace quern::likelihood
