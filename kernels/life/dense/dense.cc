// The generations are divided into epochs. Between epochs the board is an ordinary raster, with its
// population and bounds up to date.
//
// Nothing travels faster than one cell a generation. So along an infinite axis each epoch gets a
// new frame, with a margin of as many cells as the epoch has generations.
//
// A small board with many generations to go is also compared with an earlier one after each epoch
// (Brent's cycle detection). Once it repeats, whole cycles are skipped, so any generation can be
// reached.

#include "kernels/life/dense/dense.h"

#include <algorithm>

namespace quern::life {
namespace {

constexpr uint64_t kCycleCheckEpoch = 4096;

bool SeeksCycle(const Box& frame, const mpz_class& generations) {
  constexpr int64_t kMaxCells = int64_t{1} << 26;
  return generations > 4 * kCycleCheckEpoch && frame.width * frame.height <= kMaxCells;
}

uint64_t EpochLength(const Grid& grid, const Box& bounds, const mpz_class& generations) {
  mpz_class longest = mpz_class(1) << 62;
  if (!grid.is_finite()) {
    // Margins then add about an eighth to a large pattern's area.
    longest = 16 * std::clamp<mpz_class>(bounds.longer_side() / 512, 4, 64);
  } else if (SeeksCycle(SpanOf(grid, bounds), generations)) {
    longest = kCycleCheckEpoch;
  }
  return std::min(generations, longest).get_ui();
}

class DenseSimulation final : public Simulation {
 public:
  DenseSimulation(std::unique_ptr<Stepper> stepper, RasterOps raster_ops, SliceSizer& sizer)
      : stepper_(std::move(stepper)), raster_ops_(std::move(raster_ops)), sizer_(sizer) {}

  Algorithm algorithm() const override { return Algorithm::kDense; }

  void Clear() override {
    stepper_->Abandon();
    board_ = {};
    reference_.reset();
    left_in_epoch_ = 0;
    epochs_ = 0;
  }

 private:
  absl::Status Import(const Board& board) override {
    Clear();
    ASSIGN_OR_RETURN(Raster raster, board.AsRaster());
    board_ = {board.rule, board.generation, std::move(raster)};
    return absl::OkStatus();
  }

  absl::Status Advance(const mpz_class& goal, Clock::time_point /*deadline*/,
                       mpz_class& generation) override {
    if (raster().stats.population == 0) {
      generation = board_.generation = goal;
      return absl::OkStatus();
    }
    if (left_in_epoch_ == 0) RETURN_IF_ERROR(StartEpoch(goal - generation));
    const uint64_t before = left_in_epoch_;
    RETURN_IF_ERROR(
        sizer_.Run([&](double budget) { return stepper_->Advance(budget, left_in_epoch_); }));
    generation += before - left_in_epoch_;
    if (left_in_epoch_ > 0) return absl::OkStatus();

    ASSIGN_OR_RETURN(board_, BoardOf(stepper_->Finish()));
    if (SeeksCycle(raster().frame, goal - generation)) RETURN_IF_ERROR(SkipCycles(goal));
    generation = board_.generation;
    return absl::OkStatus();
  }

  absl::StatusOr<Board> Export() override {
    return left_in_epoch_ == 0 ? board_ : BoardOf(stepper_->CopyCells());
  }

  Raster& raster() { return std::get<Raster>(board_.cells); }

  absl::StatusOr<Board> BoardOf(absl::StatusOr<Stepper::Words> words) {
    RETURN_IF_ERROR(words.status());
    ASSIGN_OR_RETURN(Raster counted,
                     raster_ops_.WithStats({raster().frame, raster().planes, *std::move(words)}));
    return Board{board_.rule, generation(), std::move(counted)};
  }

  absl::Status StartEpoch(const mpz_class& generations) {
    const Grid& grid = board_.rule.grid;
    const Box bounds = board_.Bounds();
    ASSIGN_OR_RETURN(board_.cells,
                     raster_ops_.Crop(raster(), DenseFrame(grid, bounds, generations)));
    RETURN_IF_ERROR(stepper_->Start(raster(), BitOf(board_.generation, 0) == 1));
    left_in_epoch_ = EpochLength(grid, bounds, generations);
    return absl::OkStatus();
  }

  absl::Status SkipCycles(const mpz_class& goal) {
    if (reference_) {
      ASSIGN_OR_RETURN(const bool repeats, Repeats(*reference_, board_));
      if (repeats) {
        const mpz_class period = board_.generation - reference_->generation;
        const mpz_class cycles = (goal - board_.generation) / period;
        const Box before = reference_->Bounds();
        const Box now = board_.Bounds();
        raster().frame.left += cycles * (now.left - before.left);
        raster().frame.top += cycles * (now.top - before.top);
        board_.generation += cycles * period;
        epochs_ = 0;
      }
    }
    if (std::has_single_bit(++epochs_)) reference_ = board_;
    return absl::OkStatus();
  }

  const std::unique_ptr<Stepper> stepper_;
  const RasterOps raster_ops_;
  SliceSizer& sizer_;

  Board board_;  // As it was when the epoch began.
  uint64_t left_in_epoch_ = 0;
  std::optional<Board> reference_;
  uint64_t epochs_ = 0;
};

}  // namespace

std::unique_ptr<Simulation> MakeDenseSimulation(std::unique_ptr<Stepper> stepper,
                                                RasterOps raster_ops, SliceSizer& sizer) {
  return std::make_unique<DenseSimulation>(std::move(stepper), std::move(raster_ops), sizer);
}

Box DenseFrame(const Grid& grid, const Box& bounds, const mpz_class& generations) {
  const uint64_t margin = grid.is_finite() ? 0 : EpochLength(grid, bounds, generations);
  return SpanOf(grid, {bounds.left - margin, bounds.top - margin, bounds.width + 2 * margin,
                       bounds.height + 2 * margin});
}

}  // namespace quern::life
