#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "backends/resident_data.h"
#include "kernels/life/cells.h"
#include "kernels/life/rule.h"

namespace quern::life {

struct RandomCells {
  uint64_t seed = 0;
  uint32_t density = 1 << (DENSITY_BITS - 1);  // In units of 2^-DENSITY_BITS.
};

struct Snapshot {
  std::shared_ptr<const ResidentData> cells;
  Census census;
};

// Steps dense boards of one rule and one topology on one device: Start, then Advance until no
// generations are left, then Finish. It may then start again.
class Stepper {
 public:
  virtual ~Stepper() = default;

  virtual absl::StatusOr<std::shared_ptr<const ResidentData>> Draw(const Grid& grid,
                                                                   RandomCells random) = 0;

  // `cells` must live until Finish.
  virtual absl::Status Start(const Grid& grid, const ResidentData& cells) = 0;

  // Does about `budget` cell updates and returns how many. Lowers `generations_left` by the
  // generations that it completes.
  virtual absl::StatusOr<double> Advance(double budget, uint64_t& generations_left) = 0;

  // A copy of the cells after the generations completed so far.
  virtual absl::StatusOr<std::shared_ptr<const ResidentData>> Peek() = 0;

  virtual absl::StatusOr<Snapshot> Finish() = 0;
};

// Compiles only the kernels that a total of `generations` needs.
absl::StatusOr<std::unique_ptr<Stepper>> MakeGpuStepper(Gpu& gpu, Transition transition,
                                                        Topology topology, uint64_t generations);
std::unique_ptr<Stepper> MakeCpuStepper(Cpu& cpu, Transition transition);

}  // namespace quern::life
