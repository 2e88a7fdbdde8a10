#include "kernels/life/engine.h"

#include <algorithm>
#include <optional>

#include "base/errors.h"

namespace quern::life {
namespace {

// Nothing travels faster than a cell a generation. So an unbounded pattern is stepped on a plane
// that gives it this margin, for at most this long, and then moved to a new one.
constexpr uint64_t kStretchGenerations = 256;

constexpr uint32_t kCheckpointVersion = 1;

class StepTask final : public TaskFor<Board> {
 public:
  StepTask(Device& device, SlicePacer& pacer, Board board, std::optional<RandomCells> random,
           uint64_t generations)
      : device_(device),
        pacer_(pacer),
        board_(std::move(board)),
        random_(random),
        generations_(generations),
        generations_unstarted_(generations) {}

  absl::Status RunSlice() override {
    if (left_in_stretch_ == 0) {
      if (!board_.rule.grid && board_.census.population == 0) {
        generations_unstarted_ = 0;
        done_ = true;
        return absl::OkStatus();
      }
      RETURN_IF_ERROR(StartStretch());
    }
    if (left_in_stretch_ > 0) {
      RETURN_IF_ERROR(
          pacer_.Run([&](double budget) { return stepper_->Advance(budget, left_in_stretch_); }));
    }
    if (left_in_stretch_ > 0) return absl::OkStatus();

    ASSIGN_OR_RETURN(Snapshot snapshot, stepper_->Finish());
    board_.cells = std::move(snapshot.cells);
    board_.census = snapshot.census;
    done_ = generations_unstarted_ == 0;
    return absl::OkStatus();
  }

  bool done() const override { return done_; }

  double progress() const override {
    if (generations_ == 0) return done_ ? 1 : 0;
    return static_cast<double>(generations_ - generations_left()) / generations_;
  }

  absl::Status Save(ArchiveWriter& checkpoint) const override {
    Board board = board_;
    uint64_t left = generations_left();
    if (left_in_stretch_ > 0 && board.rule.grid) {
      // The census is left behind, but on a grid nothing reads it before the next is taken.
      ASSIGN_OR_RETURN(board.cells, stepper_->Peek());
    } else if (left_in_stretch_ > 0) {
      left = generations_unstarted_ + stretch_;
    }
    checkpoint.PutVersion(kCheckpointVersion);
    checkpoint.Put(done_, left);
    return board.Save(checkpoint);
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("Life checkpoint", kCheckpointVersion);
    const auto done = checkpoint.Get<bool>();
    const auto left = checkpoint.Get<uint64_t>();
    ASSIGN_OR_RETURN(board_, Board::Load(checkpoint));
    done_ = done;
    generations_unstarted_ = left;
    random_.reset();
    return absl::OkStatus();
  }

  Board TakeResult() override {
    board_.generation += generations_;
    return std::move(board_);
  }

 private:
  absl::Status PrepareMore() override {
    if (Gpu* gpu = device_.AsGpu()) {
      ASSIGN_OR_RETURN(stepper_, MakeGpuStepper(*gpu, board_.rule.transition, grid().topology,
                                                generations_left()));
    } else {
      stepper_ = MakeCpuStepper(*device_.AsCpu(), board_.rule.transition);
    }
    return absl::OkStatus();
  }

  uint64_t generations_left() const { return generations_unstarted_ + left_in_stretch_; }

  Grid grid() const {
    return board_.rule.grid.value_or(
        Grid{Topology::kPlane, board_.frame.width, board_.frame.height});
  }

  absl::Status StartStretch() {
    left_in_stretch_ = generations_unstarted_;
    if (!board_.rule.grid) {
      left_in_stretch_ = std::min(left_in_stretch_, kStretchGenerations);
      ASSIGN_OR_RETURN(board_, WithMargin(board_, left_in_stretch_));
    }
    stretch_ = left_in_stretch_;
    generations_unstarted_ -= stretch_;
    if (random_) {
      ASSIGN_OR_RETURN(board_.cells, stepper_->Draw(grid(), *random_));
    }
    return stepper_->Start(grid(), *board_.cells);
  }

  Device& device_;
  SlicePacer& pacer_;
  Board board_;  // As it was when the stretch began.
  std::optional<RandomCells> random_;
  const uint64_t generations_;
  std::unique_ptr<Stepper> stepper_;

  uint64_t generations_unstarted_;
  uint64_t stretch_ = 0;
  uint64_t left_in_stretch_ = 0;
  bool done_ = false;
};

}  // namespace

Engine::Engine(Device& device) : device_(device), pacer_(1e7 * device.info().compute_units) {}

Demand Engine::Estimate(const Board& board, uint64_t generations) const {
  const bool is_gpu = device_.AsGpu() != nullptr;
  const int64_t margins = board.rule.grid ? 0 : 2 * std::min(generations, kStretchGenerations);
  const double bytes = CellBytes(board.frame.width + margins, board.frame.height + margins);
  Demand demand{
      .integer_operations = (is_gpu ? 0.3 : 0.9) * 8 * bytes * generations,
      // The smallest share of a board that occupies a multiprocessor, or a CPU's tile.
      .width = std::max(1.0, bytes / (is_gpu ? 64 << 10 : 32 << 10)),
      .launches = 5 + generations / 4.0,
      .host_bytes = board.rule.grid ? 0 : bytes,
      // Passes alternate between two buffers. A drawn or moved board takes a third.
      .device_bytes = bytes * (board.cells && board.rule.grid ? 2 : 3),
      .checkpoint_bytes = bytes,
  };
  if (board.cells) demand.AddInput(*board.cells, device_);
  if (!board.rule.grid) demand.copied_bytes += 2 * bytes * generations / kStretchGenerations;
  return demand;
}

absl::StatusOr<std::unique_ptr<TaskFor<Board>>> Engine::Step(Board board, uint64_t generations) {
  if (!board.rule.grid && (board.rule.transition.birth & 1)) {
    return InvalidInput("rule",
                        "B0 would fill an unbounded universe; name a grid such as :T256,256");
  }
  return std::make_unique<StepTask>(device_, pacer_, std::move(board), std::nullopt, generations);
}

absl::StatusOr<std::unique_ptr<TaskFor<Board>>> Engine::StepRandom(const Rule& rule,
                                                                   RandomCells random,
                                                                   uint64_t generations) {
  if (!rule.grid) return InvalidInput("rule", "a random board needs a grid, as in B3/S23:T256,256");
  return std::make_unique<StepTask>(
      device_, pacer_, Board{.rule = rule, .frame = FrameOf(*rule.grid)}, random, generations);
}

}  // namespace quern::life
