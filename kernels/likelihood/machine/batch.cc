#include "kernels/likelihood/machine/batch.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "base/arithmetic.h"

namespace quern::likelihood {
namespace {

// The kernel for four states takes its tables in stages, whose sizes divide this.
constexpr size_t kStageMultiple = 16;

// Where each model's constants lie when they are put end to end.
struct ConstantsLayout {
  explicit ConstantsLayout(std::span<const PlannedJob> jobs) {
    for (const PlannedJob& job : jobs) {
      if (starts.emplace(job.model, size).second) {
        size += job.model->constants()->size() / sizeof(double);
      }
    }
  }

  // A single model keeps its own copy on the device.
  absl::StatusOr<std::shared_ptr<const ResidentData>> Gather() const {
    if (starts.size() == 1) return starts.begin()->first->constants();
    ASSIGN_OR_RETURN(HostBuffer all, HostBuffer::Allocate(size * sizeof(double)));
    for (const auto& [model, start] : starts) {
      ASSIGN_OR_RETURN(const std::span<const double> own, model->constants()->OnHost<double>());
      std::ranges::copy(own, &all.As<double>()[start]);
    }
    return std::make_shared<ResidentData>(std::move(all));
  }

  absl::flat_hash_map<const Model*, u32> starts;
  size_t size = 0;
};

// The accessors of layout.h are made for reading.
template <typename T>
T* Writable(const T* place) {
  return const_cast<T*>(place);
}

}  // namespace

Batch ShapeOf(const Traversal& traversal, const Model& model, const Patterns& patterns) {
  const u32 codes = patterns.states_of_code.size();
  const u32 stride = model.stride();
  const u32 tables = RoundUp(traversal.tables.size(), stride == 4 ? kStageMultiple : 1);
  return {
      .job_count = 1,
      .class_count = static_cast<u32>(model.classes().size()),
      .step_count = std::max<u32>(traversal.steps.size(), tables) + SPARE_STEPS,
      .table_count = tables,
      .slot_count = traversal.slot_count,
      .slope_count = traversal.slope_count,
      .marginal_count = traversal.marginal_count,
      .states = static_cast<u32>(model.states()),
      .stride = stride,
      // Each size of table is a program of its own.
      .table_rows = stride == 4 && codes <= 5 ? std::max(codes, stride)
                                              : RoundUp(codes, stride == 4 ? 16 : 8),
      .code_count = codes,
      .padded_patterns = static_cast<u32>(patterns.padded_count),
  };
}

Batch Widen(Batch shape, const Batch& job) {
  ++shape.job_count;
  for (const auto size : {&Batch::step_count, &Batch::table_count, &Batch::slot_count,
                          &Batch::slope_count, &Batch::marginal_count}) {
    shape.*size = std::max(shape.*size, job.*size);
  }
  return shape;
}

absl::StatusOr<PackedBatch> PackedBatch::Pack(const Batch& shape, std::span<const PlannedJob> jobs,
                                              const Patterns& patterns, Wanted wanted) {
  PackedBatch packed;
  packed.patterns_ = &patterns;
  packed.wanted_ = wanted;
  packed.needs_logarithms_ = jobs.front().traversal.needs_logarithms;
  const ConstantsLayout constants(jobs);
  ASSIGN_OR_RETURN(packed.constants_, constants.Gather());

  const size_t job_bytes = sizeof(Job) + shape.class_count * sizeof(SiteClass) +
                           shape.table_count * sizeof(Table) + shape.step_count * sizeof(Step);
  ASSIGN_OR_RETURN(packed.bytes_, HostBuffer::Allocate(sizeof(Batch) + jobs.size() * job_bytes));
  Batch* const batch = packed.bytes_.As<Batch>().data();
  *batch = shape;
  for (u32 index = 0; index < jobs.size(); ++index) {
    const PlannedJob& job = jobs[index];
    const u32 start = constants.starts.at(job.model);
    packed.tile_count_ = std::max(packed.tile_count_, job.group->tile_count());
    *Writable(job_of(batch, index)) = {
        .first_pattern = static_cast<u32>(job.group->first_pattern),
        .tile_count = static_cast<u32>(job.group->tile_count()),
        .invariant_terms = start,
        .sums_likelihoods = job.group == &patterns.constants,
    };
    std::ranges::transform(job.model->classes(), Writable(classes_of(batch, index)),
                           [&](SiteClass site_class) {
                             site_class.speed *= job.rate;
                             site_class.process += start;
                             return site_class;
                           });
    std::ranges::copy(job.traversal.tables, Writable(tables_of(batch, index)));
    std::ranges::copy(job.traversal.steps, Writable(steps_of(batch, index)));
  }
  return packed;
}

bool PackedBatch::is_plain_pruning() const {
  return shape().stride == 4 && !needs_logarithms_ && !wanted_.takes_two_passes();
}

}  // namespace quern::likelihood
