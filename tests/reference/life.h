#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "kernels/life/board.h"

namespace quern::reference {

// A torus or a plane with a byte for each cell, stepped by counting neighbours.
struct LifeGrid {
  life::Transition transition;
  life::Grid grid;
  std::vector<uint8_t> cells;  // Row by row.

  bool operator==(const LifeGrid&) const = default;

  // The rule must have a grid. An unbounded board becomes a plane the size of its frame.
  static LifeGrid Random(const life::Rule& rule, double density, std::mt19937& random);
  static LifeGrid FromBoard(const life::Board& board);
  life::Board ToBoard() const;

  // Any coordinates: they wrap on a torus, and are dead off a plane.
  bool IsAlive(int64_t x, int64_t y) const;

  LifeGrid After(int generations) const;
};

}  // namespace quern::reference
