#include <algorithm>

#include "absl/strings/str_cat.h"
#include "kernels/life/dense/interleave_source.h"
#include "kernels/life/dense/interleaved.h"
#include "kernels/life/dense/raster_ops.h"
#include "kernels/life/dense/step_source.h"
#include "kernels/life/dense/stepper.h"

namespace quern::life {
namespace {

// As many as fit when each thread uses the most registers.
constexpr size_t kWarpsPerComputeUnit = 8;
constexpr size_t kWarpSize = 32;
constexpr size_t kWritingLanes = 30;
constexpr size_t kMinBandRows = 16;

// The generations in one pass over memory. Eight pipeline stages of a small circuit fill a thread's
// registers. A larger circuit is limited by arithmetic, not by memory, so it needs fewer.
uint64_t PassGenerations(const Rule& rule, size_t gates) {
  if (!rule.AllowsWideHalo()) return 1;
  const int planes = rule.transition.planes();
  return planes == 1 && gates <= 12 ? GHOST_WIDTH : planes <= 3 && gates <= 32 ? 4 : 2;
}

class GpuStepper final : public Stepper {
 public:
  GpuStepper(Gpu& gpu, const Rule& rule, size_t gates)
      : gpu_(gpu),
        rule_(rule),
        planes_(rule.transition.planes()),
        pass_generations_(PassGenerations(rule, gates)),
        weight_(std::max(1.0, gates / 8.0)) {}

  absl::Status Compile(const RuleSource& source, bool takes_whole_passes) {
    const auto step_program = [&](int64_t generations) {
      return gpu_.programs().Get({absl::StrCat(source.text, kStepSource),
                                  {{"GENERATIONS", generations},
                                   {"HAS_DEAD_EDGES", rule_.grid.has_dead_edges()},
                                   {"IS_CONWAY", rule_.transition == Transition()}}});
    };
    ASSIGN_OR_RETURN(interleave_, gpu_.programs().Get({std::string(kInterleaveSource)}));
    ASSIGN_OR_RETURN(whole_pass_, step_program(pass_generations_));
    if (takes_whole_passes) return absl::OkStatus();
    ASSIGN_OR_RETURN(single_step_, step_program(1));
    return absl::OkStatus();
  }

  absl::Status Start(const Raster& raster, bool is_odd) override {
    Abandon();
    width_ = raster.width();
    height_ = raster.height();
    plain_bytes_ = raster.words->size();
    is_odd_ = is_odd;
    const size_t groups = plane_groups(width_, height_);
    ASSIGN_OR_RETURN(current_, gpu_.Allocate(planes_ * groups * sizeof(ColumnGroup)));
    ASSIGN_OR_RETURN(spare_, gpu_.Allocate(current_.size()));
    if (rule_.grid.has_joined_edges()) {
      ASSIGN_OR_RETURN(edges_, gpu_.Upload(std::array{rule_.grid.EdgesOf(width_, height_)}));
    }
    ASSIGN_OR_RETURN(const Buffer* plain, raster.words->On(gpu_));
    return gpu_.stream().Launch(*interleave_, "interleave", ThreadForEach(groups, planes_),
                                {*plain, current_, spare_, width_, height_});
  }

  absl::StatusOr<double> Advance(double budget, uint64_t& generations_left) override {
    // However small the raster, a pass takes as long as one in which each warp has a minimal band.
    const double pass_cost = weight_ * std::max<uint64_t>(pass_generations_, 4) * 128 *
                             std::max(pitch() * height_, resident_lanes() * kMinBandRows);
    double cost = 0;
    do {
      const bool is_whole = generations_left >= pass_generations_ &&
                            !(is_odd_ && rule_.transition.alternates() && pass_generations_ > 1);
      RETURN_IF_ERROR(Pass(is_whole ? *whole_pass_ : *single_step_));
      const uint64_t generations = is_whole ? pass_generations_ : 1;
      generations_left -= generations;
      is_odd_ ^= generations % 2 == 1;
      cost += pass_cost;
    } while (generations_left > 0 && cost + pass_cost <= budget);
    RETURN_IF_ERROR(gpu_.stream().Synchronize());
    return cost;
  }

  absl::StatusOr<Words> CopyCells() override {
    ASSIGN_OR_RETURN(Buffer words, gpu_.Allocate(plain_bytes_));
    return Deinterleave(std::move(words));
  }

  absl::StatusOr<Words> Finish() override {
    absl::StatusOr<Words> words = Deinterleave(std::move(spare_));
    Abandon();
    return words;
  }

  void Abandon() override {
    for (Buffer* buffer : {&current_, &spare_, &edges_}) *buffer = Buffer();
  }

 private:
  size_t pitch() const { return row_groups(width_); }
  size_t resident_lanes() const {
    return gpu_.info().compute_units * kWarpsPerComputeUnit * kWritingLanes;
  }

  absl::StatusOr<Words> Deinterleave(Buffer words) {
    RETURN_IF_ERROR(gpu_.stream().Launch(*interleave_, "deinterleave",
                                         ThreadForEach((pitch() - 2) * height_, planes_),
                                         {current_, words, width_, height_}));
    return std::make_shared<ResidentData>(gpu_, std::move(words), plain_bytes_);
  }

  absl::Status Pass(Program& program) {
    if (rule_.grid.has_joined_edges()) {
      // Every plane needs ghost cells: although only live cells are neighbours, a ghost cell's age
      // decides whether it can be born.
      const size_t threads = 2 * (pitch() * GHOST_WIDTH + height_) * GROUP_WORDS;
      RETURN_IF_ERROR(gpu_.stream().Launch(*interleave_, "refresh_ghosts",
                                           ThreadForEach(threads, planes_), {current_, edges_}));
    }
    // Each band recomputes some rows of its neighbours, so use no more bands than fill the device.
    const size_t most_bands = std::max<size_t>(1, resident_lanes() / pitch());
    const u32 band_rows =
        RoundUp(std::max(kMinBandRows, DivideRoundingUp<size_t>(height_, most_bands)), 2);
    const size_t lanes = DivideRoundingUp(height_, band_rows) * pitch();
    RETURN_IF_ERROR(gpu_.stream().Launch(
        program, "step_raster",
        {.blocks = DivideRoundingUp(lanes, kWritingLanes), .threads = kWarpSize},
        {current_, spare_, width_, height_, band_rows, u32{is_odd_}}));
    std::swap(current_, spare_);
    return absl::OkStatus();
  }

  Gpu& gpu_;
  const Rule rule_;
  const size_t planes_;
  const uint64_t pass_generations_;
  const double weight_;
  std::shared_ptr<Program> interleave_;
  std::shared_ptr<Program> whole_pass_;
  std::shared_ptr<Program> single_step_;

  u32 width_ = 0;
  u32 height_ = 0;
  size_t plain_bytes_ = 0;
  bool is_odd_ = false;
  Buffer current_;
  Buffer spare_;
  Buffer edges_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Stepper>> MakeGpuStepper(Gpu& gpu, const Rule& rule,
                                                        const RuleSource& source,
                                                        bool takes_whole_passes) {
  auto stepper = std::make_unique<GpuStepper>(gpu, rule, source.gates);
  RETURN_IF_ERROR(stepper->Compile(source, takes_whole_passes));
  return stepper;
}

}  // namespace quern::life
