#include "kernels/life/rules/configurations.h"

#include <algorithm>
#include <array>

namespace quern::life {
namespace {

constexpr unsigned kRing = static_cast<unsigned>(Neighbourhood::kMoore);

// One representative configuration for each letter. Five to seven neighbours take the letters of
// their complements.
struct Arrangements {
  std::string_view letters;
  std::array<unsigned, 13> configurations;
};
constexpr std::array<Arrangements, 5> kArrangements = {{
    {"", {}},
    {"ce", {1, 2}},
    {"aceikn", {3, 5, 10, 40, 33, 68}},
    {"aceijknqry", {11, 69, 42, 7, 14, 98, 13, 70, 41, 97}},
    {"aceijknqrtwyz", {15, 325, 170, 45, 106, 99, 71, 102, 43, 105, 78, 101, 108}},
}};

unsigned Rearranged(unsigned configuration, const std::array<int, 9>& sources) {
  unsigned result = 0;
  for (int bit = 0; bit < 9; ++bit) result |= (configuration >> sources[bit] & 1) << bit;
  return result;
}

std::array<char, kConfigurations> LetterEveryRing() {
  std::array<char, kConfigurations> letter_of{};
  for (const auto& [letters, configurations] : kArrangements) {
    for (size_t i = 0; i < letters.size(); ++i) {
      unsigned configuration = configurations[i];
      for (int turn = 0; turn < 4; ++turn, configuration = Rotated(configuration)) {
        for (const unsigned image : {configuration, Mirrored(configuration)}) {
          letter_of[image] = letters[i];
          if (std::popcount(image) < 4) letter_of[image ^ kRing] = letters[i];
        }
      }
    }
  }
  return letter_of;
}

}  // namespace

unsigned Mirrored(unsigned configuration) {
  return Rearranged(configuration, {2, 1, 0, 5, 4, 3, 8, 7, 6});
}
unsigned Rotated(unsigned configuration) {
  return Rearranged(configuration, {6, 3, 0, 7, 4, 1, 8, 5, 2});
}

std::string_view LettersFor(int neighbours) {
  return kArrangements[std::min(neighbours, 8 - neighbours)].letters;
}

char LetterOf(unsigned configuration) {
  static const std::array<char, kConfigurations> letter_of = LetterEveryRing();
  return letter_of[configuration & kRing];
}

unsigned MapIndexOf(unsigned configuration, Neighbourhood neighbourhood) {
  const unsigned used = static_cast<unsigned>(neighbourhood) | kCentre;
  unsigned index = 0;
  for (int bit = 0; bit < 9; ++bit) {
    if (used >> bit & 1) index = index << 1 | (configuration >> bit & 1);
  }
  return index;
}

}  // namespace quern::life
