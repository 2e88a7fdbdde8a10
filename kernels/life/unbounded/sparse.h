#pragma once

// The sparse algorithm, which steps only those tiles of an unbounded pattern in which cells change.

#include <memory>

#include "backends/cpu/thread_pool.h"
#include "kernels/life/simd/cpu_rule.h"
#include "kernels/life/simulation.h"

namespace quern::life {

// `threads` may be null.
std::unique_ptr<Simulation> MakeSparseSimulation(std::shared_ptr<const CpuRule> rule,
                                                 ThreadPool* threads);

// About how many tiles a board starts with, and the memory that they take.
double SparseTiles(const Board& board);
double SparseBytes(const Board& board);

}  // namespace quern::life
