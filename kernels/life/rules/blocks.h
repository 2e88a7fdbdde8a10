#pragma once

#include <string_view>

#include "kernels/life/rules/rule.h"

// The symmetries of 3 by 3 blocks, and the names that notations give them.
namespace quern::life {

unsigned Mirrored(unsigned block);  // From left to right.
unsigned Turned(unsigned block);    // By a quarter.

// Hensel's notation has a letter for each arrangement of a number of neighbours, up to symmetry.
// The arrangements of none and of all eight have no letters; LetterOf gives '\0'.
std::string_view LettersFor(int neighbours);
char LetterOf(unsigned block);

// The place of a block's entry in a MAP rule, whose highest bit is the top-left cell.
unsigned MapIndexOf(unsigned block, Neighbourhood neighbourhood);

inline int NeighboursIn(unsigned block, Neighbourhood neighbourhood) {
  return std::popcount(block & static_cast<unsigned>(neighbourhood));
}

inline int SizeOf(Neighbourhood neighbourhood) { return NeighboursIn(kBlocks - 1, neighbourhood); }

}  // namespace quern::life
