#pragma once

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

  // The raster spans the grid's finite axes, and along the others it has room for the pattern to
  // grow. It must live until Finish.
  virtual absl::Status Start(const Raster& raster, bool is_odd) = 0;

  // Does about `budget` work, in cell updates under Conway's rule, and returns how much. Lowers
  // `generations_left` by the generations that it completes.
  virtual absl::StatusOr<double> Advance(double budget, uint64_t& generations_left) = 0;

  // A copy of the cells after the generations completed so far.
  virtual absl::StatusOr<Words> Peek() = 0;

  // Called after at least one generation.
  virtual absl::StatusOr<Words> Finish() = 0;

  // Frees the cells without finishing.
  virtual void Abandon() = 0;
};

// Compiles no kernel for single generations if it will only be asked for multiples of 8 of them,
// from even generations.
absl::StatusOr<std::unique_ptr<Stepper>> MakeGpuStepper(Gpu& gpu, const Rule& rule,
                                                        const RuleSource& source,
                                                        bool takes_whole_passes);
std::unique_ptr<Stepper> MakeCpuStepper(Cpu& cpu, const Rule& rule,
                                        std::shared_ptr<const CpuRule> cpu_rule);

}  // namespace quern::life
