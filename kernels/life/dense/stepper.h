#pragma once

// The interface between the dense algorithm and the device that steps its raster.

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "kernels/life/board/raster.h"
#include "kernels/life/rules/circuit.h"
#include "kernels/life/simd/cpu_rule.h"

namespace quern::life {

// Steps rasters under one rule on one device: Start, then Advance until no generations are left,
// then Finish. It may then start again.
class Stepper {
 public:
  using Words = std::shared_ptr<const ResidentData>;

  virtual ~Stepper() = default;

  // The raster must span the grid's finite axes, have room for the pattern to grow along the
  // others, and live until Finish. `is_odd` is the parity of its generation.
  virtual absl::Status Start(const Raster& raster, bool is_odd) = 0;

  // Does about `budget` work, and returns how much it did. The unit is one cell update under
  // Conway's rule. Subtracts the generations that it completes from `generations_left`.
  virtual absl::StatusOr<double> Advance(double budget, uint64_t& generations_left) = 0;

  // A copy of the cells after the generations completed so far.
  virtual absl::StatusOr<Words> CopyCells() = 0;

  // Hands over the cells. At least one generation must have been completed.
  virtual absl::StatusOr<Words> Finish() = 0;

  // Frees the cells without finishing.
  virtual void Abandon() = 0;
};

// `takes_whole_passes` promises that only multiples of 8 generations will be asked for, from even
// generations. That saves compiling the kernel for a single generation.
absl::StatusOr<std::unique_ptr<Stepper>> MakeGpuStepper(Gpu& gpu, const Rule& rule,
                                                        const RuleSource& source,
                                                        bool takes_whole_passes);
std::unique_ptr<Stepper> MakeCpuStepper(Cpu& cpu, const Rule& rule,
                                        std::shared_ptr<const CpuRule> cpu_rule);

}  // namespace quern::life
