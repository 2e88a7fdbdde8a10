#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/cpu/cpu.h"
#include "kernels/formula/fillers/filler.h"
#include "kernels/formula/fillers/plan.h"
#include "kernels/formula/grid/schedule.h"
#include "kernels/formula/interpreter/resolver.h"
#include "kernels/slice_pacer.h"

namespace quern::formula {

struct Processors {
  Gpu* gpu;  // Null if the host does everything.
  Cpu& host;
  SlicePacer gpu_pacer, host_pacer;
};

// How a group was computed.
struct Placement {
  // Checkpoints store these numbers.
  enum class Way : uint8_t { kReused = 0, kGpu = 1, kVectors = 2, kInterpreter = 3 };

  Way way = Way::kReused;
  std::string reason;  // Why not in a way that is earlier in that list, if there was one.
};

// Computes the pending cells of a grid, group by group, each in the fastest way that can take it.
// Its methods are those of a Task.
class Recalculation {
 public:
  // Unless it `waits_for_kernels`, the host computes a group while its kernel is being compiled.
  Recalculation(Processors& processors, Grid grid, bool waits_for_kernels);

  absl::Status PrepareMore();
  bool prepared() const { return fillings_.size() == turns_.size(); }
  absl::Status RunSlice();
  bool done() const { return is_done_; }
  double progress() const;
  absl::Status Save(ArchiveWriter& checkpoint) const;
  absl::Status Restore(ArchiveReader& checkpoint);

  Grid& grid() { return grid_; }
  const std::vector<Placement>& placements() const { return placements_; }  // For each group.

 private:
  struct Filling {
    Plan plan;
    std::unique_ptr<Filler> filler;
    SlicePacer* pacer = nullptr;
    bool is_started = false;
    int64_t next = 0;
  };

  // Null if the group is for the interpreter.
  absl::StatusOr<std::unique_ptr<Filling>> Prepare(const Turn& turn);
  bool HasPending(const Group& group) const;
  bool IsWorthFilling(const Group& group);
  bool IsReadyToFill(const Group& group);
  absl::Status Step();
  // Returns false if the interpreter has to take the group after all.
  absl::StatusOr<bool> Start(Filling& filling);
  absl::Status Finish(Filling& filling, Placement& placement);

  Processors& processors_;
  Grid grid_;
  const bool waits_for_kernels_;
  const std::vector<Turn> turns_;
  std::vector<Placement> placements_;
  std::vector<std::unique_ptr<Filling>> fillings_;  // For each turn.
  Resolver resolver_{grid_};

  size_t next_turn_ = 0;
  double cells_ = 0, finished_cells_ = 0;
  bool is_done_ = false;
};

}  // namespace quern::formula
