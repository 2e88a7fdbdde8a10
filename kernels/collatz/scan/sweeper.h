#pragma once

// The interface between a sweep and the device that measures its chunks.

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "backends/resident_data.h"
#include "kernels/collatz/scan/sweep.h"

namespace quern::collatz {

inline constexpr size_t kMaxOutliers = 1 << 16;
// These limits let 32 bits count a chunk's outliers.
inline constexpr size_t kMaxChunkWalks = size_t{1} << 31;
inline constexpr size_t kMaxChunkPeriods = 1 << 12;

struct SweepConfig {
  int kind;
  int limbs;
  std::shared_ptr<const ResidentData> classes;
  std::shared_ptr<const ResidentData> tails;
};

struct ChunkResult {
  std::vector<MeasuredNumber> outliers;  // The numbers for the host, in any order.
  u64 sum = 0;                           // Of the counts of all other numbers.
};

class Sweeper {
 public:
  virtual ~Sweeper() = default;

  // No result if there are more than kMaxOutliers. The caller then tries a smaller chunk.
  virtual absl::StatusOr<std::optional<ChunkResult>> Run(const Chunk& chunk) = 0;
};

absl::StatusOr<std::unique_ptr<Sweeper>> MakeGpuSweeper(Gpu& gpu, SweepConfig config);
absl::StatusOr<std::unique_ptr<Sweeper>> MakeCpuSweeper(Cpu& cpu, SweepConfig config);

}  // namespace quern::collatz
