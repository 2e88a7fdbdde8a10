// Generations go in stretches, between which the board is at rest and is counted.
//
// Nothing travels faster than a cell a generation. So along an infinite axis the frame is redrawn
// for each stretch, with as wide a margin as the stretch is long.
//
// A small board with far to go is also compared with an earlier one, as in Brent's way to find a
// cycle. Once it repeats, whole cycles are skipped, so any number of generations can be reached.

#include "kernels/life/dense/dense.h"

#include <algorithm>

namespace quern::life {
namespace {

constexpr uint64_t kComparedStretch = 4096;

bool SeeksCycle(const Box& frame, const mpz_class& generations) {
  constexpr int64_t kMaxCells = int64_t{1} << 26;
  return generations > 4 * kComparedStretch && frame.width * frame.height <= kMaxCells;
}

uint64_t StretchFor(const Grid& grid, const Box& bounds, const mpz_class& generations) {
  mpz_class longest = mpz_class(1) << 62;
  if (!grid.is_finite()) {
    // Margins then add about an eighth to a large pattern's area.
    longest = 16 * std::clamp<mpz_class>(bounds.longer_side() / 512, 4, 64);
  } else if (SeeksCycle(SpanOf(grid, bounds), generations)) {
    longest = kComparedStretch;
  }
  return std::min(generations, longest).get_ui();
}

class DenseSimulation final : public Simulation {
 public:
  DenseSimulation(std::unique_ptr<Stepper> stepper, Rasters rasters, SlicePacer& pacer)
      : stepper_(std::move(stepper)), rasters_(std::move(rasters)), pacer_(pacer) {}

  Method method() const override { return Method::kDense; }

  void Clear() override {
    stepper_->Abandon();
    board_ = {};
    landmark_.reset();
    left_in_stretch_ = 0;
    stretches_ = 0;
  }

 private:
  absl::Status Open(const Board& board) override {
    Clear();
    ASSIGN_OR_RETURN(Raster raster, board.AsRaster());
    board_ = {board.rule, board.generation, std::move(raster)};
    return absl::OkStatus();
  }

  absl::Status Advance(const mpz_class& goal, Clock::time_point /*deadline*/,
                       mpz_class& generation) override {
    if (raster().census.population == 0) {
      generation = board_.generation = goal;
      return absl::OkStatus();
    }
    if (left_in_stretch_ == 0) RETURN_IF_ERROR(StartStretch(goal - generation));
    const uint64_t before = left_in_stretch_;
    RETURN_IF_ERROR(
        pacer_.Run([&](double budget) { return stepper_->Advance(budget, left_in_stretch_); }));
    generation += before - left_in_stretch_;
    if (left_in_stretch_ > 0) return absl::OkStatus();

    ASSIGN_OR_RETURN(board_, BoardOf(stepper_->Finish()));
    if (SeeksCycle(raster().frame, goal - generation)) RETURN_IF_ERROR(SkipCycles(goal));
    generation = board_.generation;
    return absl::OkStatus();
  }

  absl::StatusOr<Board> Pack() override {
    return left_in_stretch_ == 0 ? board_ : BoardOf(stepper_->Peek());
  }

  Raster& raster() { return std::get<Raster>(board_.cells); }

  absl::StatusOr<Board> BoardOf(absl::StatusOr<Stepper::Words> words) {
    RETURN_IF_ERROR(words.status());
    ASSIGN_OR_RETURN(Raster counted,
                     rasters_.Count({raster().frame, raster().planes, *std::move(words)}));
    return Board{board_.rule, generation(), std::move(counted)};
  }

  absl::Status StartStretch(const mpz_class& generations) {
    const Grid& grid = board_.rule.grid;
    const Box bounds = board_.Bounds();
    ASSIGN_OR_RETURN(board_.cells, rasters_.Crop(raster(), DenseFrame(grid, bounds, generations)));
    RETURN_IF_ERROR(stepper_->Start(raster(), BitOf(board_.generation, 0) == 1));
    left_in_stretch_ = StretchFor(grid, bounds, generations);
    return absl::OkStatus();
  }

  absl::Status SkipCycles(const mpz_class& goal) {
    if (landmark_) {
      ASSIGN_OR_RETURN(const bool repeats, Repeats(*landmark_, board_));
      if (repeats) {
        const mpz_class period = board_.generation - landmark_->generation;
        const mpz_class cycles = (goal - board_.generation) / period;
        const Box before = landmark_->Bounds();
        const Box now = board_.Bounds();
        raster().frame.left += cycles * (now.left - before.left);
        raster().frame.top += cycles * (now.top - before.top);
        board_.generation += cycles * period;
        stretches_ = 0;
      }
    }
    if (std::has_single_bit(++stretches_)) landmark_ = board_;
    return absl::OkStatus();
  }

  const std::unique_ptr<Stepper> stepper_;
  const Rasters rasters_;
  SlicePacer& pacer_;

  Board board_;  // As it was when the stretch began.
  uint64_t left_in_stretch_ = 0;
  std::optional<Board> landmark_;
  uint64_t stretches_ = 0;
};

}  // namespace

std::unique_ptr<Simulation> MakeDenseSimulation(std::unique_ptr<Stepper> stepper, Rasters rasters,
                                                SlicePacer& pacer) {
  return std::make_unique<DenseSimulation>(std::move(stepper), std::move(rasters), pacer);
}

Box DenseFrame(const Grid& grid, const Box& bounds, const mpz_class& generations) {
  const uint64_t margin = grid.is_finite() ? 0 : StretchFor(grid, bounds, generations);
  return SpanOf(grid, {bounds.left - margin, bounds.top - margin, bounds.width + 2 * margin,
                       bounds.height + 2 * margin});
}

}  // namespace quern::life
