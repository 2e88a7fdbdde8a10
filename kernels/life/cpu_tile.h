#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/life/rule.h"

namespace quern::life {

// A piece of a board with a halo around it, small enough to stay in a core's cache for all the
// generations of a pass. Bit j of a word is the cell j columns to the right of bit 0.
struct Tile {
  static constexpr size_t kMaxGenerations = 16;  // The halo's height. Its width is one word.
  static constexpr size_t kMaxRows = 128;        // Without the halo.
  static constexpr size_t kMaxWords = 70;        // Without the halo.
  // Rows start one aligned vector into their storage, so that the word before can be loaded.
  static constexpr size_t kFirstWord = 8;

  using Row = std::array<uint64_t, kFirstWord + kMaxWords + 2 + 8>;
  using Rows = std::array<Row, kMaxRows + 2 * kMaxGenerations>;

  // With the halo.
  size_t words;
  size_t rows;
  // Cells outside these rows and columns lie off a plane's edge, and stay dead.
  size_t first_inside_row;
  size_t end_inside_row;
  alignas(64) Row inside_columns;

  alignas(64) std::array<Rows, 2> buffers;
};

// Advances `buffers[0]`, and returns the buffer that holds the result. That is right except within
// `generations` cells of the tile's edges.
const Tile::Rows& StepTile(Transition transition, size_t generations, Tile& tile);

}  // namespace quern::life
