#include "kernels/life/engine.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/life/dense/dense.h"
#include "kernels/life/step_task.h"
#include "kernels/life/unbounded/adaptive.h"
#include "kernels/life/unbounded/hashlife.h"
#include "kernels/life/unbounded/sparse.h"

namespace quern::life {
namespace {

// The integer operations for one cell and generation under Conway's rule.
constexpr double kGpuOperations = 0.3;
constexpr double kCpuOperations = 0.9;

double AtMost(const mpz_class& number, double most) {
  return number < most ? number.get_d() : most;
}

// If one or two neighbours give birth, nearly any pattern fills all that it can reach.
bool Explodes(const Transition& transition) {
  return transition.ForegroundTable(false)[0b001] || transition.ForegroundTable(false)[0b011];
}

size_t MemoryOf(Device& device) {
  return device.AsGpu() != nullptr ? device.AsGpu()->memory_limit() : HostBuffer::limit();
}

DenseCostModel DenseCostOn(Device& device, const Transition& transition) {
  const DeviceInfo& info = device.info();
  // Both are a little under what Conway's rule reaches. Other rules slow the sparse algorithm too.
  return {.cells_per_second = (info.is_accelerator ? 3e11 : 5e10) * info.compute_units,
          .min_seconds = device.AsGpu() != nullptr ? 2e-6 : 0,
          .max_cells = 0.5 * MemoryOf(device) / transition.planes()};
}

}  // namespace

absl::Status CheckAlgorithm(const Board& board, Algorithm algorithm) {
  if (algorithm > Algorithm::kDense && !board.rule.grid.is_unbounded()) {
    return InvalidInput("engine", absl::StrCat("only the dense one takes a grid, which ",
                                               FormatRule(board.rule), " has"));
  }
  if (algorithm == Algorithm::kSparse && std::isinf(SparseTiles(board))) {
    return InvalidInput("engine", absl::StrCat("the sparse one takes sides below 2^60, not ",
                                               Describe(board.Bounds()), "; use HashLife"));
  }
  return absl::OkStatus();
}

Engine::Engine(Device& device, SliceSizer::Duration slice)
    : device_(device),
      slice_(std::chrono::duration_cast<Clock::duration>(slice)),
      dense_sizer_(1e7 * device.info().compute_units),
      batch_sizer_(1e7 * device.info().compute_units) {}

ResourceEstimate Engine::Estimate(const StepInput& start, const StepOptions& options) const {
  const bool is_gpu = device_.AsGpu() != nullptr;
  const auto& [transition, grid] = start.board.rule;
  const double generations = AtMost(options.generations + options.max_period, 1e15);
  const Box frame = DenseFrame(grid, start.Bounds(), options.generations + options.max_period);
  const double width = AtMost(frame.width, 1e30);
  const double height = AtMost(frame.height, 1e30);
  const double bytes = transition.planes() * std::ceil(width / 128) * 16 * height;
  const double growth = grid.is_unbounded() && Explodes(transition) ? generations : 0;
  const double cells = transition.planes() * (width + growth) * (height + growth);

  const bool must_be_dense = options.algorithm == Algorithm::kDense || !grid.is_unbounded();
  const bool may_be_dense = options.algorithm == Algorithm::kAutomatic &&
                            generations < kHashLifeGenerations &&
                            8 * bytes < DenseCostOn(device_, transition).max_cells;
  const Raster* raster = start.soup ? nullptr : start.board.raster();
  ResourceEstimate estimate{.advice = "take a smaller grid, or none and let the engine be chosen"};
  if (must_be_dense || may_be_dense || start.soup) {
    estimate.integer_operations =
        (is_gpu ? kGpuOperations : kCpuOperations) * cells * (generations + 1);
    // The fewest bytes of a board that keep a GPU's multiprocessor or a CPU's core busy.
    estimate.width = std::max(1.0, cells / 8 / (is_gpu ? 64 << 10 : 32 << 10));
    estimate.launches = 5 + generations / 4;
    // Passes alternate between two buffers. A soup, or a board that needs a new frame, takes a
    // third.
    const bool keeps_frame = raster != nullptr && raster->frame == frame;
    if (generations > 0) estimate.device_bytes = (keeps_frame ? 2 : 3) * bytes;
    if (generations == 0 && start.soup) estimate.device_bytes = bytes;
    estimate.checkpoint_bytes = bytes;
    if (raster != nullptr) estimate.AddInput(*raster->words, device_);
  } else {
    estimate.checkpoint_bytes =
        raster != nullptr ? raster->words->size() : start.board.tree()->bytes();
  }
  // Rules out a GPU, which would only wait for the host.
  if (!must_be_dense && is_gpu && !may_be_dense) estimate.launches = 1e18;
  if (!must_be_dense && !is_gpu && !start.soup && growth == 0) {
    const double tile_cells = std::min(1e30, 64 * 64 * SparseTiles(start.board));
    estimate.integer_operations = kCpuOperations * std::min(cells, tile_cells) * generations;
  }
  if (start.simulation != nullptr) estimate.device_bytes = 0;
  if (options.sample_detail == Detail::kPicture) {
    estimate.host_bytes = (AtMost(options.generations / options.interval, 1e9) + 2) *
                          std::min(1.0 * options.picture_side * options.picture_side,
                                   options.window || !grid.is_finite() ? INFINITY : width * height);
    estimate.checkpoint_bytes += estimate.host_bytes;
  }
  return estimate;
}

ResourceEstimate Engine::Estimate(const Batch& batch) const {
  return EstimateBatch(batch, device_);
}

absl::StatusOr<std::unique_ptr<Simulation>> Engine::MakeDense(const Rule& rule,
                                                              const RasterOps& raster_ops,
                                                              bool takes_whole_passes) {
  std::unique_ptr<Stepper> stepper;
  if (Gpu* gpu = device_.AsGpu()) {
    ASSIGN_OR_RETURN(stepper, MakeGpuStepper(*gpu, rule, *rule_sources_.Get(rule.transition),
                                             takes_whole_passes));
  } else {
    stepper = MakeCpuStepper(*device_.AsCpu(), rule, cpu_rules_.Get(rule.transition));
  }
  return MakeDenseSimulation(std::move(stepper), raster_ops, dense_sizer_);
}

absl::StatusOr<std::unique_ptr<Simulation>> Engine::MakeSimulation(const Rule& rule,
                                                                   const StepOptions& options,
                                                                   const RasterOps& raster_ops,
                                                                   bool takes_whole_passes) {
  const bool steps = options.generations + options.max_period + options.interval > 0;
  if (steps && (options.algorithm == Algorithm::kDense || !rule.grid.is_unbounded())) {
    return MakeDense(rule, raster_ops, takes_whole_passes);
  }
  const std::shared_ptr<const CpuRule> cpu_rule = cpu_rules_.Get(rule.transition);
  Cpu* const cpu = device_.AsCpu();
  Candidates candidates{
      .sparse = MakeSparseSimulation(cpu_rule, cpu != nullptr ? &cpu->threads() : nullptr),
      .hashlife = MakeHashLifeSimulation(
          cpu_rule, options.hashlife_bytes > 0 ? options.hashlife_bytes : HostBuffer::limit() / 3)};
  if (options.algorithm == Algorithm::kSparse) return std::move(candidates.sparse);
  if (options.algorithm == Algorithm::kHashLife) return std::move(candidates.hashlife);
  if (steps && options.generations < kHashLifeGenerations) {
    ASSIGN_OR_RETURN(candidates.dense, MakeDense(rule, raster_ops, /*takes_whole_passes=*/false));
  }
  return MakeAdaptiveSimulation(std::move(candidates), DenseCostOn(device_, rule.transition));
}

absl::StatusOr<std::unique_ptr<TaskFor<StepResult>>> Engine::Step(StepInput start,
                                                                  const StepOptions& options) {
  RETURN_IF_ERROR(CheckAlgorithm(start.board, options.algorithm));
  const Rule rule = start.board.rule;
  // This also holds after a restart on any device, since checkpoints fall on whole passes.
  const bool takes_whole_passes = options.generations % 8 == 0 && options.interval == 0 &&
                                  options.max_period == 0 && !rule.transition.alternates();
  auto make_simulation = [=, this](const RasterOps& raster_ops) {
    return MakeSimulation(rule, options, raster_ops, takes_whole_passes);
  };
  return MakeStepTask(device_, std::move(start), options, std::move(make_simulation), slice_);
}

absl::StatusOr<std::unique_ptr<TaskFor<BatchResult>>> Engine::StepBatch(const Batch& batch,
                                                                        Part part) {
  return MakeBatchTask(device_, batch, part, batch_sizer_,
                       [&] { return rule_sources_.Get(batch.rule.transition); });
}

}  // namespace quern::life
