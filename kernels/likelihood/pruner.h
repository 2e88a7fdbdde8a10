#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "kernels/likelihood/alignment.h"
#include "kernels/likelihood/pruning_plan.h"

namespace quern::likelihood {

// What stays the same through one call. Outlives the pruner.
struct PruningJob {
  std::shared_ptr<const Alignment> alignment;
  ModelParameters model;
  size_t category_count;
  std::vector<PruningPlan> plans;
  bool wants_patterns;
};

// Some tiles of some trees, which all agree on needs_logarithms.
struct PruningBatch {
  std::span<const PruningPlan> plans;
  size_t first_tile;
  size_t tile_count;
  size_t max_steps;
};

// For each tree of a batch in turn.
struct BatchLikelihoods {
  // Weighted sums over equal runs of patterns, which do not depend on how the job is batched.
  std::vector<double> partial_sums;
  // The log-likelihood of each pattern of the tiles, if the job wants them.
  std::vector<double> patterns;
};

// Felsenstein's pruning on one device.
class Pruner {
 public:
  virtual ~Pruner() = default;
  virtual absl::StatusOr<BatchLikelihoods> Prune(const PruningBatch& batch) = 0;
};

absl::StatusOr<std::unique_ptr<Pruner>> MakeGpuPruner(Gpu& gpu, const PruningJob& job);
std::unique_ptr<Pruner> MakeCpuPruner(Cpu& cpu, const PruningJob& job);

}  // namespace quern::likelihood
