#pragma once

// Chooses among the dense, sparse and HashLife algorithms by timing them as a pattern evolves.

#include <memory>

#include "kernels/life/simulation.h"

namespace quern::life {

// Predicts the time that the dense algorithm takes on one device.
struct DenseCostModel {
  double cells_per_second;
  double min_seconds;  // The shortest time for a generation.
  double max_cells;
};

struct Candidates {
  std::unique_ptr<Simulation> dense;  // May be null.
  std::unique_ptr<Simulation> sparse;
  std::unique_ptr<Simulation> hashlife;
};

// From this many generations on, HashLife is tried first.
inline constexpr int64_t kHashLifeGenerations = int64_t{1} << 22;

// Steps an unbounded pattern with whichever algorithm is fastest for it at the time.
std::unique_ptr<Simulation> MakeAdaptiveSimulation(Candidates candidates,
                                                   DenseCostModel dense_cost);

}  // namespace quern::life
