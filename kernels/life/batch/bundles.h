#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "kernels/life/batch/bundle.h"
#include "kernels/life/rules/circuit.h"

namespace quern::life {

// Runs one wave of bundles after another on a device. `watches` has one for each bundle.
class Bundles {
 public:
  virtual ~Bundles() = default;

  virtual size_t gates() const = 0;

  virtual absl::Status Start(const Wave& wave, std::span<const u64> rasters,
                             std::span<const Watch> watches) = 0;
  // Takes each bundle that is not finished up to that many generations further.
  virtual absl::Status Advance(u32 generations, std::span<Watch> watches) = 0;
  // Fills in the populations.
  virtual absl::Status Finish(std::span<Watch> watches) = 0;
};

absl::StatusOr<std::unique_ptr<Bundles>> MakeGpuBundles(Gpu& gpu, const RuleSource& rule,
                                                        const std::vector<Ghost>& ghosts);
std::unique_ptr<Bundles> MakeCpuBundles(Cpu& cpu, const Transition& transition,
                                        std::vector<Ghost> ghosts);

}  // namespace quern::life
