#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "kernels/life/rules/blocks.h"

namespace quern::life {
namespace {

// The entries of the blocks that one digit and one letter stand for.
struct Verdicts {
  bool lives = false;
  bool dies = false;
};

// Nothing if digits and letters cannot say it.
std::optional<std::string> FormatConditions(const Transition& transition, unsigned centre) {
  const Neighbourhood neighbourhood = transition.neighbourhood;
  const bool has_letters = neighbourhood == Neighbourhood::kMoore;
  std::array<std::array<Verdicts, 128>, 9> verdicts{};
  for (unsigned block = 0; block < kBlocks; ++block) {
    if ((block & kCentre) != centre) continue;
    Verdicts& verdict = verdicts[NeighboursIn(block, neighbourhood)]
                                [has_letters ? static_cast<uint8_t>(LetterOf(block)) : 0];
    (transition.table[block] ? verdict.lives : verdict.dies) = true;
    if (verdict.lives && verdict.dies) return std::nullopt;
  }
  std::string text;
  for (int neighbours = 0; neighbours <= SizeOf(neighbourhood); ++neighbours) {
    std::string included;
    std::string excluded;
    for (const char letter : has_letters ? LettersFor(neighbours) : "") {
      (verdicts[neighbours][static_cast<uint8_t>(letter)].lives ? included : excluded) += letter;
    }
    if (included.empty() && !verdicts[neighbours][0].lives) continue;
    absl::StrAppend(&text, neighbours);
    if (!excluded.empty())
      text += included.size() <= excluded.size() + 1 ? included : "-" + excluded;
  }
  return text;
}

std::string FormatMap(const Transition& transition) {
  std::string bytes(size_t{2} << SizeOf(transition.neighbourhood) >> 3, '\0');
  for (unsigned block = 0; block < kBlocks; ++block) {
    const unsigned index = MapIndexOf(block, transition.neighbourhood);
    if (transition.table[block]) bytes[index / 8] |= static_cast<char>(0x80 >> index % 8);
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
