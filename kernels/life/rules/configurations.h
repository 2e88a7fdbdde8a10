#pragma once

// The symmetries of a 3 by 3 configuration (rule.h), and its names in Hensel and MAP notation.

#include <string_view>

#include "kernels/life/rules/rule.h"

namespace quern::life {

unsigned Mirrored(unsigned configuration);  // From left to right.
unsigned Rotated(unsigned configuration);   // By a quarter turn.

// Hensel's notation has a letter for each arrangement of a number of neighbours, up to symmetry.
// The arrangements of none and of all eight have no letters; LetterOf gives '\0'.
std::string_view LettersFor(int neighbours);
char LetterOf(unsigned configuration);

// The index of a configuration in a MAP rule's table. The top-left cell is the index's highest bit.
unsigned MapIndexOf(unsigned configuration, Neighbourhood neighbourhood);

inline int NeighboursIn(unsigned configuration, Neighbourhood neighbourhood) {
  return std::popcount(configuration & static_cast<unsigned>(neighbourhood));
}

inline int SizeOf(Neighbourhood neighbourhood) {
  return NeighboursIn(kConfigurations - 1, neighbourhood);
}

}  // namespace quern::life
