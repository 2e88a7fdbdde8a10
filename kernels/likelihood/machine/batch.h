#pragma once

// Packs the jobs that run in one launch, and gives the memory that they need.

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/likelihood/data/patterns.h"
#include "kernels/likelihood/machine/plan.h"

namespace quern::likelihood {

// The sizes of a batch that holds only this job.
Batch ShapeOf(const Traversal& traversal, const Model& model, const Patterns& patterns);

// With room for a further job, whose classes and patterns are the same.
Batch Widen(Batch shape, const Batch& job);

// For the whole batch.
inline size_t TableBytes(const Batch& shape) {
  return table_start(&shape, shape.job_count, 0, 0) * sizeof(double);
}

// For each tile of one job.
inline size_t SlotBytes(const Batch& shape) {
  return size_t{shape.slot_count} * shape.stride * TILE_PATTERNS * sizeof(double);
}
inline size_t ReportBytes(const Batch& shape) {
  return shape.class_count * report_size(&shape) * sizeof(double);
}
inline size_t TileBytes(const Batch& shape) {
  return shape.class_count * SlotBytes(shape) + ReportBytes(shape) +
         (mixed_size(&shape) + sums_size(&shape)) * sizeof(double);
}

struct PlannedJob {
  Traversal traversal;
  const Model* model;
  double rate;  // Multiplies the branch lengths.
  const Patterns::Group* group;
};

// Jobs that run in one launch, in the form of layout.h.
class PackedBatch {
 public:
  // The jobs agree on needs_logarithms. The patterns outlive the result.
  static absl::StatusOr<PackedBatch> Pack(const Batch& shape, std::span<const PlannedJob> jobs,
                                          const Patterns& patterns, Wanted wanted);

  const Batch& shape() const { return bytes_.As<Batch>().front(); }
  std::span<const std::byte> bytes() const { return bytes_.As<std::byte>(); }
  const ResidentData& constants() const { return *constants_; }
  const Patterns& patterns() const { return *patterns_; }
  Wanted wanted() const { return wanted_; }
  bool needs_logarithms() const { return needs_logarithms_; }

  // Of the job that has most.
  size_t tile_count() const { return tile_count_; }

  // Whether it suits the kernels that only find the likelihood, for up to four states.
  bool is_plain_pruning() const;

 private:
  HostBuffer bytes_;
  std::shared_ptr<const ResidentData> constants_;
  const Patterns* patterns_ = nullptr;
  Wanted wanted_;
  bool needs_logarithms_ = false;
  size_t tile_count_ = 0;
};

}  // namespace quern::likelihood
