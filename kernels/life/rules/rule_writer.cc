#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "kernels/life/rules/configurations.h"

namespace quern::life {
namespace {

// Which next states occur among the configurations that one digit and letter stand for.
struct NextStates {
  bool lives = false;
  bool dies = false;
};

// The birth or survival conditions, or nothing if digits and Hensel's letters cannot express them.
std::optional<std::string> FormatConditions(const Transition& transition, unsigned centre) {
  const Neighbourhood neighbourhood = transition.neighbourhood;
  const bool has_letters = neighbourhood == Neighbourhood::kMoore;
  std::array<std::array<NextStates, 128>, 9> next_states{};
  for (unsigned configuration = 0; configuration < kConfigurations; ++configuration) {
    if ((configuration & kCentre) != centre) continue;
    NextStates& next = next_states[NeighboursIn(configuration, neighbourhood)]
                                  [has_letters ? static_cast<uint8_t>(LetterOf(configuration)) : 0];
    (transition.table[configuration] ? next.lives : next.dies) = true;
    if (next.lives && next.dies) return std::nullopt;
  }
  std::string text;
  for (int neighbours = 0; neighbours <= SizeOf(neighbourhood); ++neighbours) {
    std::string included;
    std::string excluded;
    for (const char letter : has_letters ? LettersFor(neighbours) : "") {
      (next_states[neighbours][static_cast<uint8_t>(letter)].lives ? included : excluded) += letter;
    }
    if (included.empty() && !next_states[neighbours][0].lives) continue;
    absl::StrAppend(&text, neighbours);
    if (!excluded.empty())
      text += included.size() <= excluded.size() + 1 ? included : "-" + excluded;
  }
  return text;
}

std::string FormatMap(const Transition& transition) {
  std::string bytes(size_t{2} << SizeOf(transition.neighbourhood) >> 3, '\0');
  for (unsigned configuration = 0; configuration < kConfigurations; ++configuration) {
    const unsigned index = MapIndexOf(configuration, transition.neighbourhood);
    if (transition.table[configuration]) bytes[index / 8] |= static_cast<char>(0x80 >> index % 8);
  }
  return absl::StrCat("MAP", absl::StripSuffix(absl::Base64Escape(bytes), "=="));
}

std::string FormatTransition(const Transition& transition) {
  const std::optional<std::string> birth = FormatConditions(transition, 0);
  const std::optional<std::string> survival = FormatConditions(transition, kCentre);
  const std::string states = transition.states > 2 ? absl::StrCat("/", transition.states) : "";
  if (!birth || !survival) return FormatMap(transition) + states;
  const char* suffix = transition.neighbourhood == Neighbourhood::kHexagonal    ? "H"
                       : transition.neighbourhood == Neighbourhood::kVonNeumann ? "V"
                                                                                : "";
  return states.empty() ? absl::StrCat("B", *birth, "/S", *survival, suffix)
                        : absl::StrCat(*survival, "/", *birth, states, suffix);
}

}  // namespace

std::string FormatRule(const Rule& rule) {
  return FormatTransition(rule.transition) + FormatGrid(rule.grid);
}

}  // namespace quern::life
