#pragma once

#include <bit>
#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/life/rules/grid.h"

namespace quern::life {

// A block is a cell and the eight around it. Bit 3 y + x is set if the cell in row y and column x
// is alive.
inline constexpr unsigned kBlocks = 512;
inline constexpr unsigned kCentre = 1 << 4;

// Whether the centre of each block is alive in the next generation.
using BlockTable = std::bitset<kBlocks>;

// The values are the bits of a block that count.
enum class Neighbourhood : uint16_t {
  kMoore = 0b111'101'111,
  kHexagonal = 0b110'101'011,
  kVonNeumann = 0b010'101'010,
};

inline constexpr int kMaxStates = 256;
inline constexpr int kMaxPlanes = 9;

BlockTable ConwaysTable();

// State 0 is dead and 1 is alive. Under a Generations rule, a live cell that does not survive goes
// through the other states in turn. Until it is dead it is no neighbour and cannot be born.
struct Transition {
  BlockTable table = ConwaysTable();
  int states = 2;
  Neighbourhood neighbourhood = Neighbourhood::kMoore;

  bool operator==(const Transition&) const = default;

  // A cell's bits: the first says whether it is alive, and the rest for how long it has been dying.
  int planes() const { return 1 + std::bit_width(static_cast<unsigned>(states - 2)); }

  // Under B0 the background comes alive, so as in Golly a board holds the cells that differ from
  // it. The table that steps those never has B0. If the background then dies again, the table
  // depends on whether the generation that it is applied to is odd.
  BlockTable ForegroundTable(bool is_odd) const;
  bool alternates() const { return table[0] && !table[kBlocks - 1]; }
};

constexpr unsigned BitsOfState(unsigned state) { return state < 2 ? state : (state - 1) << 1; }
constexpr unsigned StateOfBits(unsigned bits) { return bits < 2 ? bits : (bits >> 1) + 1; }

struct Rule {
  Transition transition;
  Grid grid;

  bool operator==(const Rule&) const = default;

  // Whether the cells beyond an edge evolve as the cells that they stand for do, so that copies of
  // them can be stepped for several generations.
  bool Unfolds() const;
};

// Reads the notations that docs/life.md lists.
absl::StatusOr<Rule> ParseRule(std::string_view text);

// `wanted` on the grid of `own`, unless it names one. Either may be empty; the default is B3/S23.
absl::StatusOr<Rule> OverrideRule(std::string_view own, std::string_view wanted);

// In Golly's canonical spelling.
std::string FormatRule(const Rule& rule);

}  // namespace quern::life
