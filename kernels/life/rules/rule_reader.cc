#include <array>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/arithmetic.h"
#include "base/status_macros.h"
#include "kernels/life/rules/configurations.h"
#include "kernels/life/rules/unsupported_rules.h"

namespace quern::life {
namespace {

// A digit and its letters, such as 2-ak.
struct Condition {
  size_t offset;
  int neighbours;
  bool excludes;
  std::string letters;

  bool Covers(unsigned configuration, Neighbourhood neighbourhood) const {
    return NeighboursIn(configuration, neighbourhood) == neighbours &&
           (letters.empty() || absl::StrContains(letters, LetterOf(configuration)) != excludes);
  }
};

bool IsHenselLetter(char c) { return absl::StrContains(LettersFor(4), absl::ascii_tolower(c)); }

absl::StatusOr<std::vector<Condition>> ReadConditions(Scanner& in) {
  std::vector<Condition> conditions;
  while (absl::ascii_isdigit(in.Peek())) {
    if (in.Peek() == '9') return in.Error("a cell has at most 8 neighbours");
    Condition condition{in.offset(), in.Take() - '0', in.Consume('-')};
    const std::string_view known = LettersFor(condition.neighbours);
    while (IsHenselLetter(in.Peek())) {
      if (!absl::StrContains(known, absl::ascii_tolower(in.Peek()))) {
        return in.Error(absl::StrFormat("%d takes %s%s", condition.neighbours,
                                        known.empty() ? "no letters" : "only the letters ", known));
      }
      condition.letters += absl::ascii_tolower(in.Take());
    }
    if (condition.excludes && condition.letters.empty()) return in.Expected("letters after \"-\"");
    // Golly does not read a repeated digit, as in 2a2 or 2-a2a, as the union of the two.
    for (const Condition& earlier : conditions) {
      if (earlier.neighbours == condition.neighbours &&
          (earlier.excludes || condition.excludes ||
           earlier.letters.empty() != condition.letters.empty())) {
        return in.ErrorAt(condition.offset, "this digit is given twice; join its letters");
      }
    }
    conditions.push_back(std::move(condition));
  }
  return conditions;
}

absl::StatusOr<int> ReadStates(Scanner& in) {
  const size_t start = in.offset();
  int states = 0;
  if (absl::SimpleAtoi(in.TakeWhile(absl::ascii_isdigit), &states) && states >= 2 &&
      states <= kMaxStates) {
    return states;
  }
  return in.ErrorAt(start, absl::StrCat("expected 2 to ", kMaxStates, " states"));
}

// The parts of a rule in the order that they have when no letters name them.
enum Section { kSurvival, kBirth, kStates, kParts };

std::optional<Section> ReadSectionName(Scanner& in) {
  if (in.ConsumeIgnoringCase("s")) return kSurvival;
  if (in.ConsumeIgnoringCase("b")) return kBirth;
  if (in.ConsumeIgnoringCase("c") || in.ConsumeIgnoringCase("g")) return kStates;
  return std::nullopt;
}

absl::Status Tabulate(const Scanner& in, const std::vector<Condition>& conditions, unsigned centre,
                      Transition& transition) {
  const Neighbourhood neighbourhood = transition.neighbourhood;
  for (const Condition& condition : conditions) {
    if (condition.neighbours > SizeOf(neighbourhood)) {
      return in.ErrorAt(condition.offset,
                        absl::StrCat("a cell has at most ", SizeOf(neighbourhood), " neighbours"));
    }
    if (!condition.letters.empty() && neighbourhood != Neighbourhood::kMoore) {
      return in.ErrorAt(condition.offset, "letters do not go with H or V");
    }
    for (unsigned configuration = 0; configuration < kConfigurations; ++configuration) {
      if ((configuration & kCentre) == centre && condition.Covers(configuration, neighbourhood)) {
        transition.table.set(configuration);
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Transition> ReadBirthAndSurvival(Scanner& in) {
  Transition transition{.table = {}};
  std::array<std::vector<Condition>, 2> conditions;
  std::array<bool, kParts> is_given{};
  bool has_names = false;
  for (int index = 0; index < kParts; ++index) {
    const bool is_separated = index == 0 || in.Consume('/') || in.Consume('_');
    in.SkipWhitespace();
    const size_t start = in.offset();
    const std::optional<Section> named = ReadSectionName(in);
    if (!named && !is_separated) break;
    if (!named && has_names && index != kStates) return in.Expected("B or S");
    const Section part = named.value_or(static_cast<Section>(index));
    has_names = has_names || named;
    if (std::exchange(is_given[part], true)) return in.ErrorAt(start, "this part is given twice");
    if (part == kStates) {
      ASSIGN_OR_RETURN(transition.states, ReadStates(in));
    } else {
      ASSIGN_OR_RETURN(conditions[part], ReadConditions(in));
    }
    if (in.ConsumeIgnoringCase("h")) transition.neighbourhood = Neighbourhood::kHexagonal;
    if (in.ConsumeIgnoringCase("v")) transition.neighbourhood = Neighbourhood::kVonNeumann;
    in.SkipWhitespace();
  }
  if (!is_given[kBirth] && !(has_names && is_given[kSurvival])) {
    return in.ErrorAt(0, "expected a rule such as B3/S23, B2-a/S12 or 345/2/4");
  }
  RETURN_IF_ERROR(Tabulate(in, conditions[kSurvival], kCentre, transition));
  RETURN_IF_ERROR(Tabulate(in, conditions[kBirth], 0, transition));
  return transition;
}

// Reads a MAP rule, which is the whole table in base 64. Its length gives the neighbourhood.
absl::StatusOr<Transition> ReadMap(Scanner& in) {
  for (const Neighbourhood neighbourhood :
       {Neighbourhood::kMoore, Neighbourhood::kHexagonal, Neighbourhood::kVonNeumann}) {
    const size_t digits = DivideRoundingUp(2 << SizeOf(neighbourhood), 6);
    std::string bytes;
    if (in.rest().size() < digits || !absl::Base64Unescape(in.rest().substr(0, digits), &bytes) ||
        bytes.size() != size_t{2} << SizeOf(neighbourhood) >> 3) {
      continue;
    }
    in.Seek(in.offset() + digits);
    in.ConsumeIgnoringCase("==");
    Transition transition{.neighbourhood = neighbourhood};
    for (unsigned configuration = 0; configuration < kConfigurations; ++configuration) {
      const unsigned index = MapIndexOf(configuration, neighbourhood);
      transition.table[configuration] =
          static_cast<uint8_t>(bytes[index / 8]) >> (7 - index % 8) & 1;
    }
    if (in.Consume('/')) {
      ASSIGN_OR_RETURN(transition.states, ReadStates(in));
    }
    return transition;
  }
  return in.Error("expected 86, 22 or 6 digits of base 64");
}

absl::StatusOr<Rule> ReadRule(Scanner& in) {
  in.SkipWhitespace();
  Rule rule;
  if (!in.ConsumeIgnoringCase("life")) {
    ASSIGN_OR_RETURN(rule.transition,
                     in.ConsumeIgnoringCase("map") ? ReadMap(in) : ReadBirthAndSurvival(in));
  }
  if (rule.transition.states > 2 && rule.transition.table[0]) {
    return in.ErrorAt(0, "a Generations rule cannot have B0");
  }
  in.SkipWhitespace();
  if (in.Consume(':')) {
    ASSIGN_OR_RETURN(rule.grid, ReadGrid(in));
  }
  if (!in.AtEnd()) return in.Expected("the end of a B/S, Generations or MAP rule");
  return rule;
}

}  // namespace

absl::StatusOr<Rule> ParseRule(std::string_view text) {
  constexpr size_t kMaxBytes = 1000;
  Scanner in("rule", text);
  if (text.size() > kMaxBytes) return in.Error(absl::StrCat("it is over ", kMaxBytes, " bytes"));
  absl::StatusOr<Rule> rule = ReadRule(in);
  if (rule.ok()) return rule;
  const std::optional<std::string> description = DescribeUnsupportedRule(text);
  return description ? in.ErrorAt(0, *description) : rule.status();
}

absl::StatusOr<Rule> OverrideRule(std::string_view own, std::string_view wanted) {
  if (wanted.empty()) return own.empty() ? Rule() : ParseRule(own);
  const size_t colon = own.find(':');
  if (colon == std::string_view::npos || absl::StrContains(wanted, ':')) return ParseRule(wanted);
  return ParseRule(absl::StrCat(wanted, own.substr(colon)));
}

}  // namespace quern::life
