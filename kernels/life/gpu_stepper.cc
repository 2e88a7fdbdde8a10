#include <algorithm>
#include <numeric>
#include <vector>

#include "base/arithmetic.h"
#include "kernels/life/board_source.h"
#include "kernels/life/step_source.h"
#include "kernels/life/stepper.h"

namespace quern::life {
namespace {

// Eight stages fill a lane's registers, and are as many as there are ghost columns.
constexpr uint64_t kPassGenerations = 8;
constexpr size_t kWarpsPerComputeUnit = 8;  // As many as fit with that many registers.
constexpr size_t kWarpSize = 32;
constexpr size_t kWritingLanes = 30;
constexpr size_t kGroupBytes = 16;
constexpr size_t kThreads = 256;

// RULE_TABLES of step.cl.
uint32_t RuleTables(Transition transition) {
  uint32_t tables = 0;
  for (int bit = 0; bit < 32; ++bit) {
    const auto input = [&](int position) { return bit >> position & 1; };
    const int block = input(4) + 2 * (input(2) + input(1)) + 4 * input(0);
    tables |= uint32_t{transition.Next(input(3) == 1, block)} << bit;
  }
  return tables;
}

LaunchShape ThreadFor(size_t items) {
  return {.blocks = DivideRoundingUp(items, kThreads), .threads = kThreads};
}

struct Programs {
  std::shared_ptr<Program> board;
  std::shared_ptr<Program> full_pass;
  std::shared_ptr<Program> single_step;
};

class GpuStepper final : public Stepper {
 public:
  GpuStepper(Gpu& gpu, Programs programs) : gpu_(gpu), programs_(std::move(programs)) {}

  absl::StatusOr<std::shared_ptr<const ResidentData>> Draw(const Grid& grid,
                                                           RandomCells random) override {
    SetGrid(grid);
    ASSIGN_OR_RETURN(Buffer cells, gpu_.Allocate(plain_bytes()));
    RETURN_IF_ERROR(gpu_.stream().Launch(*programs_.board, "draw",
                                         ThreadFor(plain_bytes() / sizeof(u64)),
                                         {cells, width_, height_, random.seed, random.density}));
    return std::make_shared<const ResidentData>(gpu_, std::move(cells), plain_bytes());
  }

  absl::Status Start(const Grid& grid, const ResidentData& cells) override {
    SetGrid(grid);
    ASSIGN_OR_RETURN(current_, gpu_.Allocate(pitch() * height_ * kGroupBytes));
    ASSIGN_OR_RETURN(spare_, gpu_.Allocate(current_.size()));
    ASSIGN_OR_RETURN(const Buffer* plain, cells.On(gpu_));
    return gpu_.stream().Launch(*programs_.board, "weave", ThreadFor(pitch() * height_),
                                {*plain, current_, spare_, width_, height_});
  }

  absl::StatusOr<double> Advance(double budget, uint64_t& generations_left) override {
    // A small board takes about as long as one that gives each warp its shortest band.
    const double pass_cost =
        kPassGenerations * 128.0 * std::max(pitch() * height_, resident_lanes() * kMinBandRows);
    double cost = 0;
    do {
      const uint64_t generations = generations_left >= kPassGenerations ? kPassGenerations : 1;
      RETURN_IF_ERROR(Pass(generations == 1 ? *programs_.single_step : *programs_.full_pass));
      generations_left -= generations;
      cost += pass_cost;
    } while (generations_left > 0 && cost + pass_cost <= budget);
    RETURN_IF_ERROR(gpu_.stream().Synchronize());
    return cost;
  }

  absl::StatusOr<std::shared_ptr<const ResidentData>> Peek() override {
    ASSIGN_OR_RETURN(Buffer cells, gpu_.Allocate(plain_bytes()));
    RETURN_IF_ERROR(Unweave(cells));
    return std::make_shared<const ResidentData>(gpu_, std::move(cells), plain_bytes());
  }

  absl::StatusOr<Snapshot> Finish() override {
    Stream& stream = gpu_.stream();
    Buffer cells = std::move(spare_);
    RETURN_IF_ERROR(Unweave(cells));
    current_ = Buffer();

    LaunchShape shape = ThreadFor(plain_bytes() / sizeof(u64));
    shape.blocks = std::min(shape.blocks, 8 * gpu_.info().compute_units);
    shape.shared_bytes = kThreads * sizeof(Census);
    std::vector<Census> parts(shape.blocks);
    ASSIGN_OR_RETURN(const Buffer censuses, gpu_.Allocate(std::span(parts).size_bytes()));
    RETURN_IF_ERROR(
        stream.Launch(*programs_.board, "take_census", shape, {cells, width_, height_, censuses}));
    RETURN_IF_ERROR(stream.Read(censuses, parts));
    return Snapshot{std::make_shared<const ResidentData>(gpu_, std::move(cells), plain_bytes()),
                    std::accumulate(parts.begin(), parts.end(), empty_census(), merge_censuses)};
  }

 private:
  static constexpr size_t kMinBandRows = 16;

  void SetGrid(const Grid& grid) {
    wraps_ = grid.topology == Topology::kTorus;
    width_ = grid.width;
    height_ = grid.height;
  }

  size_t plain_bytes() const { return row_words(width_) * height_ * sizeof(u64); }
  size_t pitch() const { return row_words(width_) / 2 + 2; }
  size_t resident_lanes() const {
    return gpu_.info().compute_units * kWarpsPerComputeUnit * kWritingLanes;
  }

  absl::Status Unweave(const Buffer& cells) {
    return gpu_.stream().Launch(*programs_.board, "unweave", ThreadFor(plain_bytes() / kGroupBytes),
                                {current_, cells, width_, height_});
  }

  absl::Status Pass(Program& program) {
    if (wraps_) {
      RETURN_IF_ERROR(gpu_.stream().Launch(*programs_.board, "wrap_columns",
                                           ThreadFor(size_t{8} * height_),
                                           {current_, width_, height_}));
    }
    // Every band repeats some rows of its neighbours, so use just enough to fill the device once.
    const size_t most_bands = std::max<size_t>(1, resident_lanes() / pitch());
    const u32 band_rows =
        RoundUp(std::max(kMinBandRows, DivideRoundingUp<size_t>(height_, most_bands)), 2);
    const size_t lanes = DivideRoundingUp(height_, band_rows) * pitch();
    RETURN_IF_ERROR(gpu_.stream().Launch(
        program, "step_board",
        {.blocks = DivideRoundingUp(lanes, kWritingLanes), .threads = kWarpSize},
        {current_, spare_, width_, height_, band_rows}));
    std::swap(current_, spare_);
    return absl::OkStatus();
  }

  Gpu& gpu_;
  const Programs programs_;
  bool wraps_ = false;
  u32 width_ = 0;
  u32 height_ = 0;
  Buffer current_;
  Buffer spare_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Stepper>> MakeGpuStepper(Gpu& gpu, Transition transition,
                                                        Topology topology, uint64_t generations) {
  const auto step_program = [&](uint64_t pass_generations) {
    return gpu.programs().Get({std::string(kStepSource),
                               {{"GENERATIONS", pass_generations},
                                {"IS_PLANE", topology == Topology::kPlane},
                                {"IS_CONWAY", transition == Transition()},
                                {"RULE_TABLES", RuleTables(transition)}}});
  };
  Programs programs;
  ASSIGN_OR_RETURN(programs.board, gpu.programs().Get({std::string(kBoardSource)}));
  if (generations >= kPassGenerations) {
    ASSIGN_OR_RETURN(programs.full_pass, step_program(kPassGenerations));
  }
  if (generations % kPassGenerations != 0) {
    ASSIGN_OR_RETURN(programs.single_step, step_program(1));
  }
  return std::make_unique<GpuStepper>(gpu, std::move(programs));
}

}  // namespace quern::life
