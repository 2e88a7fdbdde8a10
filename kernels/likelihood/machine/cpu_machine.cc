#include <algorithm>
#include <atomic>

#include "base/arithmetic.h"
#include "base/work_context.h"
#include "kernels/likelihood/machine/cpu_kernels.h"
#include "kernels/likelihood/machine/machine.h"
#include "kernels/likelihood/machine/mixing.h"

namespace quern::likelihood {
namespace {

absl::Status Reserve(HostBuffer& buffer, size_t bytes) {
  if (buffer.size() >= bytes) return absl::OkStatus();
  buffer = HostBuffer();
  ASSIGN_OR_RETURN(buffer, HostBuffer::Allocate(bytes));
  return absl::OkStatus();
}

// A thread takes a whole tile through all its classes, so that only results leave its caches.
class CpuMachine final : public Machine {
 public:
  explicit CpuMachine(Cpu& cpu) : threads_(cpu.threads()) {}

  absl::Status Compile(const PackedBatch& /*batch*/) override { return absl::OkStatus(); }

  absl::StatusOr<Readings> Run(const PackedBatch& batch, size_t first_tile,
                               size_t tile_count) override {
    if (first_tile == 0) RETURN_IF_ERROR(Load(batch));
    const Batch& sizes = batch.shape();
    const size_t tiles = sizes.job_count * tile_count;
    const size_t vectors_size = (sizes.slot_count + kSpareVectors) * sizes.stride * TILE_PATTERNS;
    const size_t reports_size = sizes.class_count * report_size(&sizes);
    const size_t room_size = vectors_size + reports_size + mixed_size(&sizes);
    const size_t rooms = std::min(tiles, threads_.size());
    RETURN_IF_ERROR(Reserve(rooms_, rooms * room_size * sizeof(double)));

    const bool keeps_mixed = batch.wanted().patterns;
    Readings readings{.sums = std::vector<double>(tiles * sums_size(&sizes)),
                      .mixed = std::vector<double>(keeps_mixed ? tiles * mixed_size(&sizes) : 0)};
    std::atomic<size_t> next = 0;
    threads_.ParallelFor(rooms, [&](size_t room, size_t) {
      double* const vectors = &rooms_.As<double>()[room * room_size];
      double* const reports = vectors + vectors_size;
      for (size_t i = next++; i < tiles; i = next++) {
        RunTile(batch, i / tile_count, first_tile + i % tile_count,
                {vectors, reports,
                 keeps_mixed ? &readings.mixed[i * mixed_size(&sizes)] : reports + reports_size,
                 &readings.sums[i * sums_size(&sizes)]});
      }
    });
    return readings;
  }

 private:
  struct TileMemory {
    double* vectors;
    double* reports;
    double* mixed;
    double* sums;
  };

  absl::Status Load(const PackedBatch& batch) {
    constexpr size_t kOverreadBytes = 256;
    constexpr size_t kEntriesAtOnce = 4096;
    const Batch& sizes = batch.shape();
    const Patterns& patterns = batch.patterns();
    ASSIGN_OR_RETURN(constants_, batch.constants().OnHost<double>());
    ASSIGN_OR_RETURN(codes_, patterns.codes.OnHost<u8>());
    ASSIGN_OR_RETURN(weights_, patterns.weights.OnHost<double>());
    ASSIGN_OR_RETURN(common_states_, patterns.common_states.OnHost<StateSet>());
    RETURN_IF_ERROR(Reserve(tables_, TableBytes(sizes) + kOverreadBytes));

    const size_t at_once = std::max<size_t>(1, kEntriesAtOnce / sizes.stride / sizes.stride);
    const size_t pieces = DivideRoundingUp(size_t{sizes.table_count}, at_once);
    threads_.ParallelFor(pieces * sizes.class_count * sizes.job_count, [&](size_t i, size_t) {
      const u32 job = i / pieces / sizes.class_count;
      const u32 class_index = i / pieces % sizes.class_count;
      const SiteClass& site_class = classes_of(&sizes, job)[class_index];
      const size_t first = i % pieces * at_once;
      for (u32 table = first; table < std::min<size_t>(first + at_once, sizes.table_count);
           ++table) {
        MakeTable(sizes, tables_of(&sizes, job)[table], site_class,
                  &constants_[site_class.process + sizes.stride], patterns.states_of_code,
                  &tables_.As<double>()[table_start(&sizes, job, class_index, table)]);
      }
    });
    return absl::OkStatus();
  }

  void RunTile(const PackedBatch& batch, u32 job_index, size_t tile, TileMemory memory) const {
    const Batch* const sizes = &batch.shape();
    const Job& job = *job_of(sizes, job_index);
    if (tile >= job.tile_count) return;
    const size_t first = job.first_pattern + tile * TILE_PATTERNS;
    for (u32 i = 0; i < sizes->class_count; ++i) {
      const SiteClass& site_class = classes_of(sizes, job_index)[i];
      YieldAfter(int64_t{sizes->step_count} * sizes->stride / 16);
      (batch.is_plain_pruning() ? PruneTile : WalkTile)({
          .batch = *sizes,
          .steps = steps_of(sizes, job_index),
          .tables = &tables_.As<double>()[table_start(sizes, job_index, i, 0)],
          .frequencies = &constants_[site_class.process],
          .speed = site_class.speed,
          .codes = &codes_[first],
          .uses_logarithms = batch.needs_logarithms(),
          .vectors = memory.vectors,
          .report = memory.reports + i * report_size(sizes),
      });
    }
    for (size_t i = 0; i < TILE_PATTERNS; ++i) {
      const double invariant =
          invariant_likelihood(&constants_[job.invariant_terms], common_states_[first + i]);
      memory.sums[0] += mix_pattern(sizes, job_index, invariant, weights_[first + i],
                                    memory.reports + i, memory.mixed + i);
    }
    for (u32 branch = 0; branch < sizes->slope_count; ++branch) {
      sum_slope(sizes, branch, memory.reports, memory.mixed, memory.sums);
    }
  }

  ThreadPool& threads_;
  HostBuffer tables_;
  HostBuffer rooms_;  // For each busy thread, its vectors, reports and mixed values.

  // For the batch that is running.
  std::span<const double> constants_;
  std::span<const u8> codes_;
  std::span<const double> weights_;
  std::span<const StateSet> common_states_;
};

}  // namespace

std::unique_ptr<Machine> MakeCpuMachine(Cpu& cpu) { return std::make_unique<CpuMachine>(cpu); }

}  // namespace quern::likelihood
