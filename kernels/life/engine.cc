#include "kernels/life/engine.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/life/dense/dense.h"
#include "kernels/life/step_task.h"
#include "kernels/life/unbounded/hashlife.h"
#include "kernels/life/unbounded/race.h"
#include "kernels/life/unbounded/sparse.h"

namespace quern::life {
namespace {

// A cell's generation under Conway's rule, as Demand counts it.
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

DensePace PaceOn(Device& device, const Transition& transition) {
  const DeviceInfo& info = device.info();
  // Both are a little under what Conway's rule reaches. Other rules slow the sparse method too.
  return {.cells_per_second = (info.is_accelerator ? 3e11 : 5e10) * info.compute_units,
          .least_seconds = device.AsGpu() != nullptr ? 2e-6 : 0,
          .max_cells = 0.5 * MemoryOf(device) / transition.planes()};
}

}  // namespace

absl::Status CheckMethod(const Board& board, Method method) {
  if (method > Method::kDense && !board.rule.grid.is_unbounded()) {
    return InvalidInput("engine", absl::StrCat("only the dense one takes a grid, which ",
                                               FormatRule(board.rule), " has"));
  }
  if (method == Method::kSparse && std::isinf(SparseTiles(board))) {
    return InvalidInput("engine", absl::StrCat("the sparse one takes sides below 2^60, not ",
                                               Describe(board.Bounds()), "; use HashLife"));
  }
  return absl::OkStatus();
}

Engine::Engine(Device& device, SlicePacer::Duration slice)
    : device_(device),
      slice_(std::chrono::duration_cast<Clock::duration>(slice)),
      dense_pacer_(1e7 * device.info().compute_units),
      batch_pacer_(1e7 * device.info().compute_units) {}

Demand Engine::Estimate(const Start& start, const Plan& plan) const {
  const bool is_gpu = device_.AsGpu() != nullptr;
  const auto& [transition, grid] = start.board.rule;
  const double generations = AtMost(plan.generations + plan.max_period, 1e15);
  const Box frame = DenseFrame(grid, start.Bounds(), plan.generations + plan.max_period);
  const double width = AtMost(frame.width, 1e30);
  const double height = AtMost(frame.height, 1e30);
  const double bytes = transition.planes() * std::ceil(width / 128) * 16 * height;
  const double growth = grid.is_unbounded() && Explodes(transition) ? generations : 0;
  const double cells = transition.planes() * (width + growth) * (height + growth);

  const bool must_be_dense = plan.method == Method::kDense || !grid.is_unbounded();
  const bool may_be_dense = plan.method == Method::kAutomatic &&
                            generations < kHashLifeGenerations &&
                            8 * bytes < PaceOn(device_, transition).max_cells;
  const Raster* raster = start.soup ? nullptr : start.board.raster();
  Demand demand{.advice = "take a smaller grid, or none and let the engine be chosen"};
  if (must_be_dense || may_be_dense || start.soup) {
    demand.integer_operations =
        (is_gpu ? kGpuOperations : kCpuOperations) * cells * (generations + 1);
    // The smallest share of a board that occupies a multiprocessor, or a CPU's slab.
    demand.width = std::max(1.0, cells / 8 / (is_gpu ? 64 << 10 : 32 << 10));
    demand.launches = 5 + generations / 4;
    // Passes alternate between two buffers. A drawn or moved board takes a third.
    const bool stays_put = raster != nullptr && raster->frame == frame;
    if (generations > 0) demand.device_bytes = (stays_put ? 2 : 3) * bytes;
    if (generations == 0 && start.soup) demand.device_bytes = bytes;
    demand.checkpoint_bytes = bytes;
    if (raster != nullptr) demand.AddInput(*raster->words, device_);
  } else {
    demand.checkpoint_bytes =
        raster != nullptr ? raster->words->size() : start.board.tree()->bytes();
  }
  if (!must_be_dense && is_gpu && !may_be_dense) demand.launches = 1e18;  // It could only wait.
  if (!must_be_dense && !is_gpu && !start.soup && growth == 0) {
    const double tile_cells = std::min(1e30, 64 * 64 * SparseTiles(start.board));
    demand.integer_operations = kCpuOperations * std::min(cells, tile_cells) * generations;
  }
  if (start.simulation != nullptr) demand.device_bytes = 0;
  if (plan.sample_detail == Detail::kPicture) {
    demand.host_bytes = (AtMost(plan.generations / plan.interval, 1e9) + 2) *
                        std::min(1.0 * plan.picture_side * plan.picture_side,
                                 plan.window || !grid.is_finite() ? INFINITY : width * height);
    demand.checkpoint_bytes += demand.host_bytes;
  }
  return demand;
}

Demand Engine::Estimate(const Batch& batch) const { return EstimateBatch(batch, device_); }

absl::StatusOr<std::unique_ptr<Simulation>> Engine::MakeDense(const Rule& rule,
                                                              const Rasters& rasters,
                                                              bool takes_whole_passes) {
  std::unique_ptr<Stepper> stepper;
  if (Gpu* gpu = device_.AsGpu()) {
    ASSIGN_OR_RETURN(stepper, MakeGpuStepper(*gpu, rule, *rule_sources_.Get(rule.transition),
                                             takes_whole_passes));
  } else {
    stepper = MakeCpuStepper(*device_.AsCpu(), rule, cpu_rules_.Get(rule.transition));
  }
  return MakeDenseSimulation(std::move(stepper), rasters, dense_pacer_);
}

absl::StatusOr<std::unique_ptr<Simulation>> Engine::MakeSimulation(const Rule& rule,
                                                                   const Plan& plan,
                                                                   const Rasters& rasters,
                                                                   bool takes_whole_passes) {
  const bool steps = plan.generations + plan.max_period + plan.interval > 0;
  if (steps && (plan.method == Method::kDense || !rule.grid.is_unbounded())) {
    return MakeDense(rule, rasters, takes_whole_passes);
  }
  const std::shared_ptr<const CpuRule> cpu_rule = cpu_rules_.Get(rule.transition);
  Cpu* const cpu = device_.AsCpu();
  Runners runners{
      .sparse = MakeSparseSimulation(cpu_rule, cpu != nullptr ? &cpu->threads() : nullptr),
      .hashlife = MakeHashLifeSimulation(
          cpu_rule, plan.hashlife_bytes > 0 ? plan.hashlife_bytes : HostBuffer::limit() / 3)};
  if (plan.method == Method::kSparse) return std::move(runners.sparse);
  if (plan.method == Method::kHashLife) return std::move(runners.hashlife);
  if (steps && plan.generations < kHashLifeGenerations) {
    ASSIGN_OR_RETURN(runners.dense, MakeDense(rule, rasters, /*takes_whole_passes=*/false));
  }
  return MakeRace(std::move(runners), PaceOn(device_, rule.transition));
}

absl::StatusOr<std::unique_ptr<TaskFor<Outcome>>> Engine::Step(Start start, const Plan& plan) {
  RETURN_IF_ERROR(CheckMethod(start.board, plan.method));
  const Rule rule = start.board.rule;
  // Checkpoints lie whole passes from the start, on any device.
  const bool takes_whole_passes = plan.generations % 8 == 0 && plan.interval == 0 &&
                                  plan.max_period == 0 && !rule.transition.alternates();
  auto make_simulation = [=, this](const Rasters& rasters) {
    return MakeSimulation(rule, plan, rasters, takes_whole_passes);
  };
  return MakeStepTask(device_, std::move(start), plan, std::move(make_simulation), slice_);
}

absl::StatusOr<std::unique_ptr<TaskFor<Fates>>> Engine::StepBatch(const Batch& batch, Part part) {
  return MakeBatchTask(device_, batch, part, batch_pacer_,
                       [&] { return rule_sources_.Get(batch.rule.transition); });
}

}  // namespace quern::life
