#pragma once

// Steps cellular automata the slow and obvious way, and makes random boards and rules.
//
// It takes a parsed rule as plain data. Only FromBoard and ToBoard call the engine's code, to move
// cells in and out; the stepping and the topologies are its own.

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "kernels/life/board/board.h"

namespace quern::reference {

// A rectangle with a byte for each cell, stepped by looking up each 3 by 3 neighbourhood in the
// rule's table.
struct LifeCells {
  life::Rule rule;
  int64_t generation = 0;
  int64_t left = 0;
  int64_t top = 0;
  int64_t width = 0;
  int64_t height = 0;
  std::vector<uint8_t> states;  // Row by row.

  // Fills the grid's finite axes, and `side` cells along the others, with all of the rule's states.
  static LifeCells Random(const life::Rule& rule, double density, std::mt19937& random,
                          int side = 0);
  static LifeCells FromBoard(const life::Board& board);
  life::Board ToBoard() const;

  // Whether the generation and the cells that are not dead are the same.
  bool operator==(const LifeCells& other) const;

  // Dead outside the rectangle.
  uint8_t At(int64_t x, int64_t y) const;

  LifeCells After(int generations) const;
};

// The text of a random rule for the unbounded plane. `kind`, modulo kLifeRuleKinds, picks its
// family.
std::string RandomLifeRule(int kind, std::mt19937& random);
inline constexpr int kLifeRuleKinds = 8;

}  // namespace quern::reference
