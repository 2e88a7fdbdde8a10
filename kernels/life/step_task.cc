#include "kernels/life/step_task.h"

#include <algorithm>

#include "kernels/life/board/tree_builder.h"

namespace quern::life {
namespace {

constexpr uint32_t kCheckpointVersion = 1;

enum class Phase : uint8_t {
  kScouting,  // A first run, for the view that holds every sample.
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

class StepTask final : public TaskFor<Outcome> {
 public:
  StepTask(Device& device, Start start, Plan plan, MakeSimulation make_simulation,
           Clock::duration slice)
      : device_(device),
        plan_(std::move(plan)),
        make_simulation_(std::move(make_simulation)),
        slice_(slice),
        first_(start.board.generation),
        last_(first_ + plan_.generations),
        scouts_(plan_.shares_view && !plan_.window && !start.board.rule.grid.is_finite()),
        simulation_(std::move(start.simulation)),
        start_(std::move(start)),
        is_loaded_(simulation_ != nullptr),
        phase_(scouts_ ? Phase::kScouting : Phase::kStepping),
        stop_(FirstStop()) {}

  absl::Status RunSlice() override {
    const Clock::time_point deadline = Clock::now() + slice_;
    do {
      if (!is_loaded_) RETURN_IF_ERROR(LoadStart());
      if (simulation_->generation() < stop_)
        RETURN_IF_ERROR(simulation_->AdvanceTo(stop_, deadline));
      if (simulation_->generation() < stop_) break;
      ASSIGN_OR_RETURN(Board board, simulation_->Snapshot());
      RETURN_IF_ERROR(phase_ == Phase::kScouting   ? Scout(board)
                      : phase_ == Phase::kStepping ? Observe(std::move(board))
                                                   : SeekPeriod(board));
    } while (!done() && Clock::now() < deadline);
    return absl::OkStatus();
  }

  bool done() const override { return phase_ == Phase::kDone; }

  double progress() const override {
    if (done()) return 1;
    const mpz_class total = (scouts_ ? 2 : 1) * plan_.generations + plan_.max_period;
    mpz_class passed = scouts_ && phase_ != Phase::kScouting ? plan_.generations : 0;
    if (resumed_ || is_loaded_) {
      passed += (resumed_ ? resumed_->generation : simulation_->generation()) - first_;
    }
    return total == 0 ? 0 : mpq_class(passed, total).get_d();
  }

  absl::Status Save(ArchiveWriter& checkpoint) const override {
    checkpoint.PutVersion(kCheckpointVersion);
    checkpoint.Put(phase_, outcome_.method, outcome_.cycle.period, outcome_.cycle.dx,
                   outcome_.cycle.dy, uint64_t{outcome_.samples.size()});
    PutInteger(checkpoint, stop_);
    PutBox(checkpoint, scouted_);
    for (const Sample& sample : outcome_.samples) RETURN_IF_ERROR(SaveSample(sample, checkpoint));
    if (phase_ > Phase::kStepping) {
      RETURN_IF_ERROR(SaveSample(outcome_.result, checkpoint));
      RETURN_IF_ERROR(outcome_.board.Save(checkpoint));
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
    Outcome outcome;
    checkpoint.Get(outcome.method, outcome.cycle.period, outcome.cycle.dx, outcome.cycle.dy);
    outcome.samples.resize(checkpoint.Get<uint64_t>());
    mpz_class stop = GetInteger(checkpoint);
    Box scouted = GetBox(checkpoint);
    for (Sample& sample : outcome.samples) RETURN_IF_ERROR(LoadSample(checkpoint, sample));
    if (phase > Phase::kStepping) {
      RETURN_IF_ERROR(LoadSample(checkpoint, outcome.result));
      ASSIGN_OR_RETURN(outcome.board, Board::Load(checkpoint));
    }
    std::optional<Board> resumed;
    if (checkpoint.Get<bool>()) {
      ASSIGN_OR_RETURN(resumed, Board::Load(checkpoint));
    }
    RETURN_IF_ERROR(checkpoint.status());
    phase_ = phase;
    outcome_ = std::move(outcome);
    stop_ = std::move(stop);
    scouted_ = std::move(scouted);
    resumed_ = std::move(resumed);
    is_loaded_ = false;
    return absl::OkStatus();
  }

  Outcome TakeResult() override {
    if (is_loaded_ && plan_.max_period == 0) outcome_.simulation = std::move(simulation_);
    return std::move(outcome_);
  }

 private:
  absl::Status PrepareMore() override {
    ASSIGN_OR_RETURN(rasters_, Rasters::On(device_));
    if (simulation_ == nullptr) {
      ASSIGN_OR_RETURN(simulation_, make_simulation_(*rasters_));
    }
    return absl::OkStatus();
  }

  absl::Status LoadStart() {
    Board board = resumed_.value_or(start_.board);
    if (start_.soup && !resumed_) {
      ASSIGN_OR_RETURN(board.cells, rasters_->Draw(*start_.soup, board.rule.transition.planes()));
    }
    simulation_->Load(std::move(board));
    is_loaded_ = true;
    resumed_.reset();
    if (phase_ != Phase::kScouting) start_ = {};
    return absl::OkStatus();
  }

  mpz_class FirstStop() const {
    return plan_.interval > 0 && plan_.samples_start ? first_ : StopAfter(first_);
  }

  mpz_class StopAfter(const mpz_class& generation) const {
    return plan_.interval > 0 ? std::min<mpz_class>(generation + plan_.interval, last_) : last_;
  }

  absl::Status Scout(const Board& board) {
    scouted_ = Union(scouted_, board.Bounds());
    stop_ = StopAfter(stop_);
    if (board.generation == last_) {
      phase_ = Phase::kStepping;
      stop_ = FirstStop();
      is_loaded_ = false;
    }
    return absl::OkStatus();
  }

  absl::Status Observe(Board board) {
    if (plan_.interval > 0) {
      ASSIGN_OR_RETURN(Sample sample, SampleOf(board, plan_.sample_detail));
      outcome_.samples.push_back(std::move(sample));
    }
    stop_ = StopAfter(stop_);
    if (board.generation < last_) return absl::OkStatus();
    ASSIGN_OR_RETURN(outcome_.result, SampleOf(board, plan_.result_detail));
    outcome_.board = std::move(board);
    outcome_.method = simulation_->method();
    phase_ = plan_.max_period > 0 ? Phase::kSeekingPeriod : Phase::kDone;
    stop_ = last_ + 1;
    return absl::OkStatus();
  }

  absl::Status SeekPeriod(const Board& board) {
    const uint64_t period = mpz_class(board.generation - last_).get_ui();
    ASSIGN_OR_RETURN(const bool repeats, Repeats(outcome_.board, board));
    if (repeats) {
      const Box& before = outcome_.result.bounds;
      const Box after = board.Bounds();
      outcome_.cycle = {period, mpz_class(after.left - before.left).get_si(),
                        mpz_class(after.top - before.top).get_si()};
    }
    if (outcome_.method == Method::kAutomatic) outcome_.method = simulation_->method();
    if (repeats || period == plan_.max_period) phase_ = Phase::kDone;
    ++stop_;
    return absl::OkStatus();
  }

  absl::StatusOr<Board> Windowed(Board board) const {
    const Box kept = Intersection(plan_.window.value_or(Box()), board.Bounds());
    if (!plan_.window || kept == board.Bounds()) return board;
    if (kept.empty()) {
      ASSIGN_OR_RETURN(board.cells, TreeBuilder(board.rule.transition.planes(), {}).Finish());
    } else if (const Tree* tree = board.tree()) {
      ASSIGN_OR_RETURN(board.cells, Crop(*tree, kept));
    } else {
      ASSIGN_OR_RETURN(board.cells, rasters_->Crop(*board.raster(), kept));
    }
    return board;
  }

  absl::StatusOr<Sample> SampleOf(const Board& board, Detail detail) const {
    Sample sample{board.generation, board.Population(), board.Bounds()};
    ASSIGN_OR_RETURN(Board shown, Windowed(board));
    sample.window_population = shown.Population();
    if (detail == Detail::kPicture) {
      const Grid& grid = board.rule.grid;
      Box cells = SpanOf(grid, scouts_ ? scouted_ : sample.bounds);
      if (plan_.window) cells = Intersection(*plan_.window, SpanOf(grid, *plan_.window));
      sample.view = View::Of(grid, cells, plan_.picture_side);
      ASSIGN_OR_RETURN(sample.picture, Paint(shown, sample.view, *rasters_));
    }
    if (detail == Detail::kCells) sample.cells = std::move(shown);
    return sample;
  }

  Device& device_;
  const Plan plan_;
  const MakeSimulation make_simulation_;
  const Clock::duration slice_;
  const mpz_class first_;
  const mpz_class last_;
  const bool scouts_;

  std::optional<Rasters> rasters_;
  std::unique_ptr<Simulation> simulation_;
  Start start_;
  std::optional<Board> resumed_;  // From a checkpoint, until it is loaded.
  bool is_loaded_;

  Phase phase_;
  mpz_class stop_;  // The next generation to look at.
  Box scouted_;
  Outcome outcome_;
};

}  // namespace

std::unique_ptr<TaskFor<Outcome>> MakeStepTask(Device& device, Start start, Plan plan,
                                               MakeSimulation make_simulation,
                                               Clock::duration slice) {
  return std::make_unique<StepTask>(device, std::move(start), std::move(plan),
                                    std::move(make_simulation), slice);
}

}  // namespace quern::life
