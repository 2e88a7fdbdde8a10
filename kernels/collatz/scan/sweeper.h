#pragma once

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

inline constexpr size_t kMaxFinds = 1 << 16;
// So that 32 bits can count a piece's finds.
inline constexpr size_t kMaxPieceWalks = size_t{1} << 31;
inline constexpr size_t kMaxPieceBlocks = 1 << 12;

struct SweepSetUp {
  int kind;
  int limbs;
  std::shared_ptr<const ResidentData> classes;
  std::shared_ptr<const ResidentData> tails;
};

struct Haul {
  std::vector<Find> finds;  // In any order.
  u64 sum = 0;              // Of the other numbers' counts.
};

// Measures pieces on one device.
class Sweeper {
 public:
  virtual ~Sweeper() = default;

  // No result if there are more than kMaxFinds.
  virtual absl::StatusOr<std::optional<Haul>> Run(const Piece& piece) = 0;
};

absl::StatusOr<std::unique_ptr<Sweeper>> MakeGpuSweeper(Gpu& gpu, SweepSetUp set_up);
absl::StatusOr<std::unique_ptr<Sweeper>> MakeCpuSweeper(Cpu& cpu, SweepSetUp set_up);

}  // namespace quern::collatz
