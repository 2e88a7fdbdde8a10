#include <algorithm>
#include <optional>

#include "base/arithmetic.h"
#include "kernels/likelihood/machine/machine.h"
#include "kernels/likelihood/machine/prune_source.h"
#include "kernels/likelihood/machine/walk_source.h"

namespace quern::likelihood {
namespace {

constexpr size_t kWarpSize = 32;
constexpr size_t kRowBytes = 4 * sizeof(double);

// The constants of prune.cl that are a matter of speed.
struct PruneShape {
  size_t warps;
  size_t run;
  size_t stage;

  size_t patterns() const { return kWarpSize * run; }

  size_t SharedBytes(const Batch& batch) const {
    const size_t step_bytes = warps * batch.table_rows * kRowBytes + sizeof(u32) + patterns();
    return stage * step_bytes + batch.slot_count * warps * patterns() * kRowBytes;
  }
};

// Longer runs share more loads, but leave fewer blocks to fill the device and take more memory.
std::optional<PruneShape> ChoosePruneShape(const DeviceInfo& device, const PackedBatch& batch) {
  // Leaves room for three blocks on a multiprocessor, enough to cover each other's barriers.
  constexpr size_t kComfortableSharedBytes = size_t{75} << 10;
  if (!batch.is_plain_pruning()) return std::nullopt;
  const Batch& sizes = batch.shape();
  const size_t all_patterns = sizes.job_count * batch.tile_count() * TILE_PATTERNS;
  for (const size_t warps : {4, 3, 2, 1}) {
    if (sizes.class_count % warps != 0) continue;
    for (const size_t run : {4, 2, 1}) {
      const PruneShape shape{.warps = warps, .run = run, .stage = sizes.table_rows > 5 ? 4U : 16U};
      const size_t bytes = shape.SharedBytes(sizes);
      const bool is_comfortable = bytes <= kComfortableSharedBytes &&
                                  all_patterns / shape.patterns() >= device.compute_units;
      if (bytes < device.block_shared_bytes && (is_comfortable || run == 1)) return shape;
    }
  }
  return std::nullopt;
}

// The constants of walk.cl and feed.cl that are a matter of speed.
struct WalkShape {
  static constexpr size_t kThreads = 128;

  size_t tensor_rows = 0;
  size_t resident_blocks = 1;
  bool stages = false;
  size_t shared_bytes = 16;  // A launch cannot ask for none.

  size_t tile_blocks() const { return tensor_rows > 0 ? 2 : 1; }
};

WalkShape ChooseWalkShape(const DeviceInfo& device, const PackedBatch& batch) {
  constexpr size_t kRegistersForEachThreadOfABlock = 65'536 / WalkShape::kThreads;
  const Batch& sizes = batch.shape();
  WalkShape shape{.tensor_rows = sizes.stride > 4 ? device.tensor_rows : 0};
  // A few spills cost less than the block that they make room for.
  const bool is_lean = !batch.wanted().takes_two_passes() && !batch.needs_logarithms();
  const size_t registers = shape.tensor_rows == 0 ? 4 * sizes.stride + 48
                           : is_lean              ? 2 * sizes.stride + 42
                                                  : 3 * sizes.stride + 64;
  shape.resident_blocks = kRegistersForEachThreadOfABlock / registers;
  const size_t stage_bytes =
      sizeof(Step) + WalkShape::kThreads / 2 + sizeof(double) * sizes.table_rows * sizes.stride;
  shape.stages = shape.tensor_rows > 0 && 2 * stage_bytes < device.block_shared_bytes;
  if (shape.stages) shape.shared_bytes = 2 * stage_bytes;
  return shape;
}

class GpuMachine final : public Machine {
 public:
  explicit GpuMachine(Gpu& gpu) : gpu_(gpu) {}

  absl::Status Compile(const PackedBatch& batch) override {
    const Batch& sizes = batch.shape();
    prune_shape_ = ChoosePruneShape(gpu_.info(), batch);
    walk_shape_ = ChooseWalkShape(gpu_.info(), batch);
    Defines defines = {{"STRIDE", sizes.stride},
                       {"TENSOR_ROWS", walk_shape_.tensor_rows},
                       {"TABLE_ROWS", sizes.table_rows},
                       {"STAGES", walk_shape_.stages},
                       {"LOGARITHMS", batch.needs_logarithms()}};
    if (prune_shape_) {
      defines.insert(defines.end(), {{"WARPS", prune_shape_->warps},
                                     {"RUN", prune_shape_->run},
                                     {"STAGE", prune_shape_->stage}});
    } else {
      defines.insert(defines.end(), {{"WALK_THREADS", WalkShape::kThreads},
                                     {"WALK_BLOCKS", walk_shape_.resident_blocks},
                                     {"TWO_PASSES", batch.wanted().takes_two_passes()}});
    }
    if (defines == defines_) return absl::OkStatus();
    ASSIGN_OR_RETURN(
        program_,
        gpu_.programs().Get({std::string(prune_shape_ ? kPruneSource : kWalkSource), defines}));
    defines_ = std::move(defines);
    return absl::OkStatus();
  }

  absl::StatusOr<Readings> Run(const PackedBatch& batch, size_t first_tile,
                               size_t tile_count) override {
    if (first_tile == 0) RETURN_IF_ERROR(Load(batch));
    const Batch& sizes = batch.shape();
    const size_t tiles = sizes.job_count * tile_count;
    const Tiles run{static_cast<u32>(first_tile), static_cast<u32>(tile_count)};
    ASSIGN_OR_RETURN(const Buffer reports, gpu_.Allocate(tiles * ReportBytes(sizes)));
    RETURN_IF_ERROR(RunSteps(batch, run, reports));
    return Mix(batch, run, reports);
  }

 private:
  using Defines = decltype(ProgramSource::defines);

  struct Tiles {
    u32 first;
    u32 count;
  };

  absl::Status Load(const PackedBatch& batch) {
    const Batch& sizes = batch.shape();
    RETURN_IF_ERROR(Compile(batch));
    tables_ = Buffer();
    ASSIGN_OR_RETURN(tables_, gpu_.Allocate(TableBytes(sizes)));
    ASSIGN_OR_RETURN(batch_, gpu_.Upload(batch.bytes()));
    ASSIGN_OR_RETURN(constants_, batch.constants().On(gpu_));
    ASSIGN_OR_RETURN(const Buffer* states_of_code, batch.patterns().code_states.On(gpu_));
    return gpu_.stream().Launch(*program_, "make_tables",
                                {.blocks = size_t{sizes.class_count} * sizes.table_count,
                                 .threads = size_t{4} * sizes.stride,
                                 .block_rows = sizes.job_count,
                                 .shared_bytes = sizeof(double) * sizes.stride * sizes.stride},
                                {batch_, *constants_, *states_of_code, tables_});
  }

  absl::Status RunSteps(const PackedBatch& batch, Tiles tiles, const Buffer& reports) {
    const Batch& sizes = batch.shape();
    const size_t runs = size_t{tiles.count} * sizes.class_count;
    ASSIGN_OR_RETURN(const Buffer* codes, batch.patterns().codes.On(gpu_));
    if (prune_shape_) {
      return gpu_.stream().Launch(
          *program_, "prune",
          {.blocks = runs / prune_shape_->warps * TILE_PATTERNS / prune_shape_->patterns(),
           .threads = prune_shape_->warps * kWarpSize,
           .block_rows = sizes.job_count,
           .shared_bytes = prune_shape_->SharedBytes(sizes)},
          {batch_, tiles.first, tiles.count, *constants_, tables_, *codes, reports});
    }
    ASSIGN_OR_RETURN(const Buffer slots, gpu_.Allocate(sizes.job_count * runs * SlotBytes(sizes)));
    return gpu_.stream().Launch(
        *program_, "walk",
        {.blocks = runs * walk_shape_.tile_blocks(),
         .threads = WalkShape::kThreads,
         .block_rows = sizes.job_count,
         .shared_bytes = walk_shape_.shared_bytes},
        {batch_, tiles.first, tiles.count, *constants_, tables_, *codes, slots, reports});
  }

  absl::StatusOr<Readings> Mix(const PackedBatch& batch, Tiles tiles, const Buffer& reports) {
    const Batch& sizes = batch.shape();
    const size_t all_tiles = size_t{sizes.job_count} * tiles.count;
    Stream& stream = gpu_.stream();
    Readings readings{.sums = std::vector<double>(all_tiles * sums_size(&sizes))};
    ASSIGN_OR_RETURN(const Buffer sums, gpu_.Allocate(std::span(readings.sums).size_bytes()));
    ASSIGN_OR_RETURN(const Buffer mixed,
                     gpu_.Allocate(all_tiles * mixed_size(&sizes) * sizeof(double)));
    ASSIGN_OR_RETURN(const Buffer* weights, batch.patterns().weights.On(gpu_));
    ASSIGN_OR_RETURN(const Buffer* common_states, batch.patterns().common_states.On(gpu_));
    RETURN_IF_ERROR(stream.Launch(*program_, "mix_classes",
                                  {.blocks = tiles.count,
                                   .threads = TILE_PATTERNS,
                                   .block_rows = sizes.job_count,
                                   .shared_bytes = TILE_PATTERNS * sizeof(double)},
                                  {batch_, tiles.first, tiles.count, *constants_, *weights,
                                   *common_states, reports, mixed, sums}));
    if (sizes.slope_count > 0) {
      RETURN_IF_ERROR(stream.Launch(
          *program_, "sum_slopes",
          {.blocks = DivideRoundingUp(size_t{tiles.count} * sizes.slope_count, kWarpSize),
           .threads = kWarpSize,
           .block_rows = sizes.job_count},
          {batch_, tiles.first, tiles.count, reports, mixed, sums}));
    }
    RETURN_IF_ERROR(stream.Read(sums, readings.sums));
    if (batch.wanted().patterns) {
      readings.mixed.resize(all_tiles * mixed_size(&sizes));
      RETURN_IF_ERROR(stream.Read(mixed, readings.mixed));
    }
    return readings;
  }

  Gpu& gpu_;

  // For the batch that was compiled last.
  Defines defines_;
  std::shared_ptr<Program> program_;
  std::optional<PruneShape> prune_shape_;
  WalkShape walk_shape_{};

  // For the batch that is running.
  Buffer batch_;
  Buffer tables_;
  const Buffer* constants_ = nullptr;
};

}  // namespace

std::unique_ptr<Machine> MakeGpuMachine(Gpu& gpu) { return std::make_unique<GpuMachine>(gpu); }

}  // namespace quern::likelihood
