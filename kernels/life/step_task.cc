#include "kernels/life/step_task.h"

#include <algorithm>

#include "kernels/life/board/tree_builder.h"

namespace quern::life {
namespace {

constexpr uint32_t kCheckpointVersion = 1;

enum class Phase : uint8_t {
  kFindingBounds,  // A preliminary run, to find the area that holds every sample.
  kStepping,
  kSeekingPeriod,
  kDone,
};

absl::Status SaveSample(const Sample& sample, ArchiveWriter& archive) {
  for (const mpz_class* number :
       {&sample.generation, &sample.population, &sample.window_population}) {
    PutInteger(archive, *number);
  }
  PutBox(archive, sample.bounds);
  PutBox(archive, sample.view.area);
  archive.Put(sample.view.scale, sample.picture.width, sample.picture.height);
  archive.PutArray(sample.picture.shades);
  archive.Put(sample.cells.has_value());
  return sample.cells ? sample.cells->Save(archive) : absl::OkStatus();
}

absl::Status LoadSample(ArchiveReader& archive, Sample& sample) {
  for (mpz_class* number : {&sample.generation, &sample.population, &sample.window_population}) {
    *number = GetInteger(archive);
  }
  sample.bounds = GetBox(archive);
  sample.view.area = GetBox(archive);
  archive.Get(sample.view.scale, sample.picture.width, sample.picture.height);
  sample.picture.shades = archive.GetArray<std::vector<uint8_t>>();
  if (archive.Get<bool>()) {
    ASSIGN_OR_RETURN(sample.cells, Board::Load(archive));
  }
  return archive.status();
}

class StepTask final : public TaskFor<StepResult> {
 public:
  StepTask(Device& device, StepInput start, StepOptions options, MakeSimulation make_simulation,
           Clock::duration slice)
      : device_(device),
        options_(std::move(options)),
        make_simulation_(std::move(make_simulation)),
        slice_(slice),
        first_(start.board.generation),
        last_(first_ + options_.generations),
        finds_bounds_(options_.shares_view && !options_.window &&
                      !start.board.rule.grid.is_finite()),
        simulation_(std::move(start.simulation)),
        start_(std::move(start)),
        is_loaded_(simulation_ != nullptr),
        phase_(finds_bounds_ ? Phase::kFindingBounds : Phase::kStepping),
        stop_(FirstStop()) {}

  absl::Status RunSlice() override {
    const Clock::time_point deadline = Clock::now() + slice_;
    do {
      if (!is_loaded_) RETURN_IF_ERROR(LoadStart());
      if (simulation_->generation() < stop_)
        RETURN_IF_ERROR(simulation_->AdvanceTo(stop_, deadline));
      if (simulation_->generation() < stop_) break;
      ASSIGN_OR_RETURN(Board board, simulation_->Snapshot());
      RETURN_IF_ERROR(phase_ == Phase::kFindingBounds ? ExtendBounds(board)
                      : phase_ == Phase::kStepping    ? Record(std::move(board))
                                                      : SeekPeriod(board));
    } while (!done() && Clock::now() < deadline);
    return absl::OkStatus();
  }

  bool done() const override { return phase_ == Phase::kDone; }

  double progress() const override {
    if (done()) return 1;
    const mpz_class total = (finds_bounds_ ? 2 : 1) * options_.generations + options_.max_period;
    mpz_class passed = finds_bounds_ && phase_ != Phase::kFindingBounds ? options_.generations : 0;
    if (resumed_ || is_loaded_) {
      passed += (resumed_ ? resumed_->generation : simulation_->generation()) - first_;
    }
    return total == 0 ? 0 : mpq_class(passed, total).get_d();
  }

  absl::Status Save(ArchiveWriter& checkpoint) const override {
    checkpoint.PutVersion(kCheckpointVersion);
    checkpoint.Put(phase_, result_.algorithm, result_.cycle.period, result_.cycle.dx,
                   result_.cycle.dy, uint64_t{result_.samples.size()});
    PutInteger(checkpoint, stop_);
    PutBox(checkpoint, overall_bounds_);
    for (const Sample& sample : result_.samples) RETURN_IF_ERROR(SaveSample(sample, checkpoint));
    if (phase_ > Phase::kStepping) {
      RETURN_IF_ERROR(SaveSample(result_.final_sample, checkpoint));
      RETURN_IF_ERROR(result_.board.Save(checkpoint));
    }
    const bool is_under_way = is_loaded_ && !done();
    checkpoint.Put(is_under_way);
    if (!is_under_way) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Board board, simulation_->Snapshot());
    return board.Save(checkpoint);
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("Life checkpoint", kCheckpointVersion);
    const auto phase = checkpoint.Get<Phase>();
    StepResult result;
    checkpoint.Get(result.algorithm, result.cycle.period, result.cycle.dx, result.cycle.dy);
    result.samples.resize(checkpoint.Get<uint64_t>());
    mpz_class stop = GetInteger(checkpoint);
    Box overall_bounds = GetBox(checkpoint);
    for (Sample& sample : result.samples) RETURN_IF_ERROR(LoadSample(checkpoint, sample));
    if (phase > Phase::kStepping) {
      RETURN_IF_ERROR(LoadSample(checkpoint, result.final_sample));
      ASSIGN_OR_RETURN(result.board, Board::Load(checkpoint));
    }
    std::optional<Board> resumed;
    if (checkpoint.Get<bool>()) {
      ASSIGN_OR_RETURN(resumed, Board::Load(checkpoint));
    }
    RETURN_IF_ERROR(checkpoint.status());
    phase_ = phase;
    result_ = std::move(result);
    stop_ = std::move(stop);
    overall_bounds_ = std::move(overall_bounds);
    resumed_ = std::move(resumed);
    is_loaded_ = false;
    return absl::OkStatus();
  }

  StepResult TakeResult() override {
    if (is_loaded_ && options_.max_period == 0) result_.simulation = std::move(simulation_);
    return std::move(result_);
  }

 private:
  absl::Status PrepareMore() override {
    ASSIGN_OR_RETURN(raster_ops_, RasterOps::On(device_));
    if (simulation_ == nullptr) {
      ASSIGN_OR_RETURN(simulation_, make_simulation_(*raster_ops_));
    }
    return absl::OkStatus();
  }

  absl::Status LoadStart() {
    Board board = resumed_.value_or(start_.board);
    if (start_.soup && !resumed_) {
      ASSIGN_OR_RETURN(board.cells,
                       raster_ops_->MakeSoup(*start_.soup, board.rule.transition.planes()));
    }
    simulation_->Load(std::move(board));
    is_loaded_ = true;
    resumed_.reset();
    if (phase_ != Phase::kFindingBounds) start_ = {};
    return absl::OkStatus();
  }

  mpz_class FirstStop() const {
    return options_.interval > 0 && options_.samples_start ? first_ : StopAfter(first_);
  }

  mpz_class StopAfter(const mpz_class& generation) const {
    return options_.interval > 0 ? std::min<mpz_class>(generation + options_.interval, last_)
                                 : last_;
  }

  absl::Status ExtendBounds(const Board& board) {
    overall_bounds_ = Union(overall_bounds_, board.Bounds());
    stop_ = StopAfter(stop_);
    if (board.generation == last_) {
      phase_ = Phase::kStepping;
      stop_ = FirstStop();
      is_loaded_ = false;
    }
    return absl::OkStatus();
  }

  absl::Status Record(Board board) {
    if (options_.interval > 0) {
      ASSIGN_OR_RETURN(Sample sample, SampleOf(board, options_.sample_detail));
      result_.samples.push_back(std::move(sample));
    }
    stop_ = StopAfter(stop_);
    if (board.generation < last_) return absl::OkStatus();
    ASSIGN_OR_RETURN(result_.final_sample, SampleOf(board, options_.result_detail));
    result_.board = std::move(board);
    result_.algorithm = simulation_->algorithm();
    phase_ = options_.max_period > 0 ? Phase::kSeekingPeriod : Phase::kDone;
    stop_ = last_ + 1;
    return absl::OkStatus();
  }

  absl::Status SeekPeriod(const Board& board) {
    const uint64_t period = mpz_class(board.generation - last_).get_ui();
    ASSIGN_OR_RETURN(const bool repeats, Repeats(result_.board, board));
    if (repeats) {
      const Box& before = result_.final_sample.bounds;
      const Box after = board.Bounds();
      result_.cycle = {period, mpz_class(after.left - before.left).get_si(),
                       mpz_class(after.top - before.top).get_si()};
    }
    if (result_.algorithm == Algorithm::kAutomatic) result_.algorithm = simulation_->algorithm();
    if (repeats || period == options_.max_period) phase_ = Phase::kDone;
    ++stop_;
    return absl::OkStatus();
  }

  absl::StatusOr<Board> Windowed(Board board) const {
    const Box kept = Intersection(options_.window.value_or(Box()), board.Bounds());
    if (!options_.window || kept == board.Bounds()) return board;
    if (kept.empty()) {
      ASSIGN_OR_RETURN(board.cells, TreeBuilder(board.rule.transition.planes(), {}).Finish());
    } else if (const Tree* tree = board.tree()) {
      ASSIGN_OR_RETURN(board.cells, Crop(*tree, kept));
    } else {
      ASSIGN_OR_RETURN(board.cells, raster_ops_->Crop(*board.raster(), kept));
    }
    return board;
  }

  absl::StatusOr<Sample> SampleOf(const Board& board, Detail detail) const {
    Sample sample{board.generation, board.Population(), board.Bounds()};
    ASSIGN_OR_RETURN(Board shown, Windowed(board));
    sample.window_population = shown.Population();
    if (detail == Detail::kPicture) {
      const Grid& grid = board.rule.grid;
      Box cells = SpanOf(grid, finds_bounds_ ? overall_bounds_ : sample.bounds);
      if (options_.window) cells = Intersection(*options_.window, SpanOf(grid, *options_.window));
      sample.view = View::Of(grid, cells, options_.picture_side);
      ASSIGN_OR_RETURN(sample.picture, Render(shown, sample.view, *raster_ops_));
    }
    if (detail == Detail::kCells) sample.cells = std::move(shown);
    return sample;
  }

  Device& device_;
  const StepOptions options_;
  const MakeSimulation make_simulation_;
  const Clock::duration slice_;
  const mpz_class first_;
  const mpz_class last_;
  const bool finds_bounds_;

  std::optional<RasterOps> raster_ops_;
  std::unique_ptr<Simulation> simulation_;
  StepInput start_;
  std::optional<Board> resumed_;  // From a checkpoint, until it is loaded.
  bool is_loaded_;

  Phase phase_;
  mpz_class stop_;  // The next generation to look at.
  Box overall_bounds_;
  StepResult result_;
};

}  // namespace

std::unique_ptr<TaskFor<StepResult>> MakeStepTask(Device& device, StepInput start,
                                                  StepOptions options,
                                                  MakeSimulation make_simulation,
                                                  Clock::duration slice) {
  return std::make_unique<StepTask>(device, std::move(start), std::move(options),
                                    std::move(make_simulation), slice);
}

}  // namespace quern::life
