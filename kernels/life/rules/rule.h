#pragma once

// A cellular automaton's rule: how cells change, and on what grid.

#include <bit>
#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/life/rules/grid.h"

namespace quern::life {

// A configuration is the state of a cell and the eight around it. Bit 3 y + x is set if the cell in
// row y and column x is alive.
inline constexpr unsigned kConfigurations = 512;
inline constexpr unsigned kCentre = 1 << 4;

// For each configuration, whether its centre is alive in the next generation.
using TransitionTable = std::bitset<kConfigurations>;

// Each value is a mask of the configuration's bits that are neighbours.
enum class Neighbourhood : uint16_t {
  kMoore = 0b111'101'111,
  kHexagonal = 0b110'101'011,
  kVonNeumann = 0b010'101'010,
};

inline constexpr int kMaxStates = 256;
inline constexpr int kMaxPlanes = 9;

TransitionTable ConwaysTable();

// State 0 is dead and 1 is alive. Under a Generations rule, a live cell that does not survive goes
// through the other states in turn. Until it is dead it is no neighbour and cannot be born.
struct Transition {
  TransitionTable table = ConwaysTable();
  int states = 2;
  Neighbourhood neighbourhood = Neighbourhood::kMoore;

  bool operator==(const Transition&) const = default;

  // The bits that a cell needs, each stored in its own bit plane. The first says whether it is
  // alive, and the rest for how long it has been dying.
  int planes() const { return 1 + std::bit_width(static_cast<unsigned>(states - 2)); }

  // Under a B0 rule the infinite background comes alive, so, as in Golly, a board holds the cells
  // that differ from the background. This is the table that steps those cells, and it never has B0.
  // If the background dies again (`alternates`), even and odd generations have different tables.
  TransitionTable ForegroundTable(bool is_odd) const;
  bool alternates() const { return table[0] && !table[kConfigurations - 1]; }
};

// Convert between a state's number and its bits in the planes.
constexpr unsigned BitsOfState(unsigned state) { return state < 2 ? state : (state - 1) << 1; }
constexpr unsigned StateOfBits(unsigned bits) { return bits < 2 ? bits : (bits >> 1) + 1; }

struct Rule {
  Transition transition;
  Grid grid;

  bool operator==(const Rule&) const = default;

  // Whether ghost cells beyond an edge evolve just as the cells that they copy do. If so, a wide
  // halo can be stepped for several generations without being refreshed.
  bool AllowsWideHalo() const;
};

// Reads the notations that docs/life.md lists.
absl::StatusOr<Rule> ParseRule(std::string_view text);

// The rule `wanted`, on the grid of `own` unless `wanted` names a grid. If `wanted` is empty the
// result is `own`, and if both are it is B3/S23.
absl::StatusOr<Rule> OverrideRule(std::string_view own, std::string_view wanted);

// In Golly's canonical spelling.
std::string FormatRule(const Rule& rule);

}  // namespace quern::life
