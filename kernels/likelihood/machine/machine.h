#pragma once

// The interface to the device that runs batches of likelihood jobs.

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "kernels/likelihood/machine/batch.h"

namespace quern::likelihood {

// The results of a run of tiles, as layout.h describes them. Those past a job's end mean nothing.
struct Readings {
  std::vector<double> sums;
  std::vector<double> mixed;  // Empty unless patterns are wanted.
};

// The machine of layout.h on one device.
class Machine {
 public:
  virtual ~Machine() = default;

  // Makes sure of the batch's programs, and leaves the device free meanwhile.
  virtual absl::Status Compile(const PackedBatch& batch) = 0;

  // Runs `tile_count` tiles of each job. A batch's runs come in order, without any of another batch
  // between them, and keep the tables that the first one makes. No bit of a tile's results depends
  // on what else is in the run or the batch.
  virtual absl::StatusOr<Readings> Run(const PackedBatch& batch, size_t first_tile,
                                       size_t tile_count) = 0;
};

std::unique_ptr<Machine> MakeGpuMachine(Gpu& gpu);
std::unique_ptr<Machine> MakeCpuMachine(Cpu& cpu);

}  // namespace quern::likelihood
