#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace quern::life {

inline constexpr int64_t kMaxSide = int64_t{1} << 30;

enum class Topology : uint8_t {
  kTorus,
  kPlane,  // Cells outside are always dead.
};

struct Grid {
  Topology topology;
  int64_t width;
  int64_t height;

  bool operator==(const Grid&) const = default;
};

// Bit n of a set stands for n live neighbours. The default is Conway's B3/S23.
struct Transition {
  uint16_t birth = 1 << 3;
  uint16_t survival = 1 << 2 | 1 << 3;

  bool operator==(const Transition&) const = default;

  // The next state of a cell whose 3 by 3 block, itself included, has `block` live cells.
  bool Next(bool alive, int block) const { return (alive ? survival << 1 : birth) >> block & 1; }
};

struct Rule {
  Transition transition;
  std::optional<Grid> grid;  // None if the universe is unbounded.

  bool operator==(const Rule&) const = default;
};

// Reads B3/S23, S23/B3, B3S23, 23/3 (survival first) or Life, in any letter case, and then
// optionally :Tw,h or :Pw,h.
absl::StatusOr<Rule> ParseRule(std::string_view text);

std::string FormatRule(const Rule& rule);

}  // namespace quern::life
