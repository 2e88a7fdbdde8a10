#pragma once

#include <memory>

#include "kernels/life/simulation.h"

namespace quern::life {

// What the dense method takes on some device.
struct DensePace {
  double cells_per_second;
  double least_seconds;  // For a generation.
  double max_cells;
};

struct Runners {
  std::unique_ptr<Simulation> dense;  // May be null.
  std::unique_ptr<Simulation> sparse;
  std::unique_ptr<Simulation> hashlife;
};

// From this many generations on, HashLife goes first.
inline constexpr int64_t kHashLifeGenerations = int64_t{1} << 22;

// Steps an unbounded pattern by whichever method is fastest for it at the time.
std::unique_ptr<Simulation> MakeRace(Runners runners, DensePace dense_pace);

}  // namespace quern::life
