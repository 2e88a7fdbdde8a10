// Whether HashLife will speed a pattern up cannot be told without trying. So the run is divided
// into rounds that double in length. After each round of the best algorithm so far, another gets a
// shorter trial, continuing from the same board, and becomes the best if it is faster. Trials
// advance the pattern too, so a wrong guess costs only a fraction of the time so far. The dense
// algorithm's speed follows from the pattern's area, so it is tried only when it should win.

#include "kernels/life/unbounded/adaptive.h"

#include <algorithm>
#include <array>

#include "base/work_context.h"
#include "kernels/life/unbounded/sparse.h"

namespace quern::life {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kFirstRoundSeconds = 0.05;
constexpr double kTrialShare = 1.0 / 6;
// A round is at least this many times as long as handing the pattern to another algorithm.
constexpr double kRoundPerHandover = 30;
constexpr double kSecondsPerTile = 30e-9;      // The sparse algorithm's time for one generation.
constexpr double kSecondsToImportTile = 4e-6;  // To convert it from a raster.
constexpr double kSmallTiles = 2000;
// Beyond 2^this generations, only HashLife can finish a pattern that still changes.
constexpr int kHashLifeOnlyBits = 40;

double AsDouble(const mpz_class& number) { return BitWidth(number) > 900 ? 1e270 : number.get_d(); }

class AdaptiveSimulation final : public Simulation {
 public:
  AdaptiveSimulation(Candidates candidates, DenseCostModel dense_cost)
      : dense_{std::move(candidates.dense)},
        sparse_{std::move(candidates.sparse)},
        hashlife_{std::move(candidates.hashlife)},
        dense_cost_(dense_cost) {}

  Algorithm algorithm() const override {
    const Candidate* best = std::max(
        {&hashlife_, &sparse_, &dense_},
        [](const Candidate* a, const Candidate* b) { return a->generations < b->generations; });
    return best->generations > 0 ? best->simulation->algorithm() : Algorithm::kAutomatic;
  }

  void Clear() override {
    for (Candidate* candidate : {&dense_, &sparse_, &hashlife_}) {
      if (candidate->simulation) candidate->simulation->Clear();
    }
    best_ = running_ = nullptr;
  }

 private:
  struct Candidate {
    std::unique_ptr<Simulation> simulation;
    mpz_class generations;
    double speed = 0;  // Generations a second in its last round.
    bool has_run_out_of_memory = false;
  };

  absl::Status Import(const Board& board) override {
    Clear();
    start_ = board;
    return absl::OkStatus();
  }

  absl::StatusOr<Board> Export() override {
    return running_ == nullptr ? start_ : running_->simulation->Snapshot();
  }

  absl::Status Advance(const mpz_class& goal, Clock::time_point deadline,
                       mpz_class& generation) override {
    if (running_ == nullptr) {
      Begin(std::exchange(start_, {}), goal - generation);
    } else if (elapsed_ >= round_seconds_ * (running_ == best_ ? 1 : kTrialShare)) {
      RETURN_IF_ERROR(EndRound(goal - generation));
    }
    Simulation& simulation = *running_->simulation;
    const Clock::time_point start = WorkTime();
    absl::Status status = simulation.AdvanceTo(goal, deadline);
    elapsed_ += Seconds(WorkTime() - start).count();
    running_->generations += simulation.generation() - generation;
    generation = simulation.generation();
    return absl::IsResourceExhausted(status) ? RecoverFromOutOfMemory(status, goal - generation)
                                             : status;
  }

  // HashLife finishes many small patterns within one trial, so those start with that trial.
  void Begin(Board board, const mpz_class& generations) {
    best_ = PredictedBest(board, generations);
    const double seconds = std::min(DenseSeconds(board), SparseTiles(board) * kSecondsPerTile);
    best_->speed = 1 / seconds;
    const bool tries_hashlife = SparseTiles(board) < kSmallTiles &&
                                seconds * AsDouble(generations) > kFirstRoundSeconds * kTrialShare;
    HandOver(std::move(board), tries_hashlife ? &hashlife_ : best_);
  }

  double DenseSeconds(const Board& board) const {
    const Box bounds = board.Bounds();
    const double cells = (AsDouble(bounds.width) + 256) * (AsDouble(bounds.height) + 128);
    if (!dense_.simulation || dense_.has_run_out_of_memory || cells > dense_cost_.max_cells ||
        bounds.longer_side() > kMaxSide / 2) {
      return INFINITY;
    }
    return dense_cost_.min_seconds + cells / dense_cost_.cells_per_second;
  }

  bool SparseFits(const Board& board) const {
    return !sparse_.has_run_out_of_memory && SparseBytes(board) < HostBuffer::limit() / 4.0;
  }

  Candidate* PredictedBest(const Board& board, const mpz_class& generations) {
    if (generations >= kHashLifeGenerations && !hashlife_.has_run_out_of_memory) return &hashlife_;
    if (DenseSeconds(board) < SparseTiles(board) * kSecondsPerTile) return &dense_;
    return SparseFits(board) ? &sparse_ : &hashlife_;
  }

  // The algorithm to try next, or the best one if no other is worth a trial.
  Candidate* NextTrial(const Board& board, const mpz_class& generations) {
    if (BitWidth(generations) > kHashLifeOnlyBits && best_ == &hashlife_) return best_;
    if (best_ != &dense_ && 1.5 * DenseSeconds(board) * best_->speed < 1) return &dense_;
    if (AsDouble(generations) < round_seconds_ * kTrialShare * best_->speed) return best_;
    if (SparseTiles(board) * kSecondsToImportTile > round_seconds_ * kTrialShare &&
        board.raster() != nullptr) {
      return best_;
    }
    const bool tries_sparse = best_ != &sparse_ && SparseFits(board);
    const bool tries_hashlife = best_ != &hashlife_ && !hashlife_.has_run_out_of_memory;
    if (tries_sparse && (!tries_hashlife || ++trials_ % 2 == 1)) return &sparse_;
    return tries_hashlife ? &hashlife_ : best_;
  }

  absl::Status EndRound(const mpz_class& generations_left) {
    running_->speed = AsDouble(generation() - round_start_) / elapsed_;
    const Clock::time_point start = WorkTime();
    ASSIGN_OR_RETURN(Board board, running_->simulation->Snapshot());
    Candidate* next = best_;
    if (running_ == best_) {
      round_seconds_ =
          std::max(2 * round_seconds_, kRoundPerHandover * Seconds(WorkTime() - start).count());
      next = NextTrial(board, generations_left);
    } else if (running_->speed > best_->speed) {
      best_->simulation->Clear();
      next = best_ = running_;
    }
    HandOver(std::move(board), next);
    return absl::OkStatus();
  }

  absl::Status RecoverFromOutOfMemory(const absl::Status& shortage,
                                      const mpz_class& generations_left) {
    running_->has_run_out_of_memory = true;
    absl::StatusOr<Board> board = running_->simulation->Snapshot();
    if (!board.ok()) return shortage;
    if (running_ == best_) best_ = PredictedBest(*board, generations_left);
    if (best_->has_run_out_of_memory ||
        (running_ == &hashlife_ && BitWidth(generations_left) > kHashLifeOnlyBits)) {
      return shortage;
    }
    HandOver(*std::move(board), best_);
    return absl::OkStatus();
  }

  // While HashLife is the best, it keeps its memoised results during another's trial.
  void HandOver(Board board, Candidate* next) {
    round_start_ = board.generation;
    elapsed_ = 0;
    if (next == running_) return;
    if (running_ != nullptr && !(running_ == best_ && best_ == &hashlife_)) {
      running_->simulation->Clear();
    }
    running_ = next;
    running_->simulation->Load(std::move(board));
  }

  Candidate dense_;
  Candidate sparse_;
  Candidate hashlife_;
  const DenseCostModel dense_cost_;

  Board start_;
  Candidate* best_ = nullptr;
  Candidate* running_ = nullptr;
  double round_seconds_ = kFirstRoundSeconds;
  mpz_class round_start_;
  double elapsed_ = 0;
  int trials_ = 0;
};

}  // namespace

std::unique_ptr<Simulation> MakeAdaptiveSimulation(Candidates candidates,
                                                   DenseCostModel dense_cost) {
  return std::make_unique<AdaptiveSimulation>(std::move(candidates), dense_cost);
}

}  // namespace quern::life
