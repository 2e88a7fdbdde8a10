// Whether HashLife will gain on a pattern cannot be told without trying. So the methods run a relay
// in laps that double in length. After each of the leader's laps a rival gets a shorter one, from
// where the leader stopped, and takes the lead if it is faster. Every lap advances the pattern, so
// a wrong guess costs a fraction of the time so far. The dense method's pace follows from the
// pattern's area, and it only runs when that promises a gain.

#include "kernels/life/unbounded/race.h"

#include <algorithm>
#include <array>

#include "base/work_context.h"
#include "kernels/life/unbounded/sparse.h"

namespace quern::life {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kFirstLapSeconds = 0.05;
constexpr double kRivalsShare = 1.0 / 6;
// A lap is at least this many times as long as passing the pattern on.
constexpr double kLapsPerHandover = 30;
constexpr double kSecondsPerTile = 30e-9;    // For a generation.
constexpr double kSecondsToOpenTile = 4e-6;  // From a raster.
constexpr double kSmallTiles = 2000;
// No pattern that still changes is stepped this far a generation at a time.
constexpr int kHashLifeOnlyBits = 40;

double AsDouble(const mpz_class& number) { return BitWidth(number) > 900 ? 1e270 : number.get_d(); }

class Race final : public Simulation {
 public:
  Race(Runners runners, DensePace dense_pace)
      : dense_{std::move(runners.dense)},
        sparse_{std::move(runners.sparse)},
        hashlife_{std::move(runners.hashlife)},
        dense_pace_(dense_pace) {}

  Method method() const override {
    const Runner* best =
        std::max({&hashlife_, &sparse_, &dense_},
                 [](const Runner* a, const Runner* b) { return a->generations < b->generations; });
    return best->generations > 0 ? best->simulation->method() : Method::kAutomatic;
  }

  void Clear() override {
    for (Runner* runner : {&dense_, &sparse_, &hashlife_}) {
      if (runner->simulation) runner->simulation->Clear();
    }
    leader_ = running_ = nullptr;
  }

 private:
  struct Runner {
    std::unique_ptr<Simulation> simulation;
    mpz_class generations;
    double pace = 0;  // Generations a second in its last lap.
    bool has_run_out_of_memory = false;
  };

  absl::Status Open(const Board& board) override {
    Clear();
    start_ = board;
    return absl::OkStatus();
  }

  absl::StatusOr<Board> Pack() override {
    return running_ == nullptr ? start_ : running_->simulation->Snapshot();
  }

  absl::Status Advance(const mpz_class& goal, Clock::time_point deadline,
                       mpz_class& generation) override {
    if (running_ == nullptr) {
      Begin(std::exchange(start_, {}), goal - generation);
    } else if (elapsed_ >= lap_seconds_ * (running_ == leader_ ? 1 : kRivalsShare)) {
      RETURN_IF_ERROR(EndLap(goal - generation));
    }
    Simulation& simulation = *running_->simulation;
    const Clock::time_point start = WorkTime();
    absl::Status status = simulation.AdvanceTo(goal, deadline);
    elapsed_ += Seconds(WorkTime() - start).count();
    running_->generations += simulation.generation() - generation;
    generation = simulation.generation();
    return absl::IsResourceExhausted(status) ? Retire(status, goal - generation) : status;
  }

  // HashLife finishes many a small pattern in its first lap, so it gets that at once.
  void Begin(Board board, const mpz_class& generations) {
    leader_ = Favourite(board, generations);
    const double seconds = std::min(DenseSeconds(board), SparseTiles(board) * kSecondsPerTile);
    leader_->pace = 1 / seconds;
    const bool tries_hashlife = SparseTiles(board) < kSmallTiles &&
                                seconds * AsDouble(generations) > kFirstLapSeconds * kRivalsShare;
    HandOver(std::move(board), tries_hashlife ? &hashlife_ : leader_);
  }

  double DenseSeconds(const Board& board) const {
    const Box bounds = board.Bounds();
    const double cells = (AsDouble(bounds.width) + 256) * (AsDouble(bounds.height) + 128);
    if (!dense_.simulation || dense_.has_run_out_of_memory || cells > dense_pace_.max_cells ||
        bounds.longer_side() > kMaxSide / 2) {
      return INFINITY;
    }
    return dense_pace_.least_seconds + cells / dense_pace_.cells_per_second;
  }

  bool CanGoSparse(const Board& board) const {
    return !sparse_.has_run_out_of_memory && SparseBytes(board) < HostBuffer::limit() / 4.0;
  }

  Runner* Favourite(const Board& board, const mpz_class& generations) {
    if (generations >= kHashLifeGenerations && !hashlife_.has_run_out_of_memory) return &hashlife_;
    if (DenseSeconds(board) < SparseTiles(board) * kSecondsPerTile) return &dense_;
    return CanGoSparse(board) ? &sparse_ : &hashlife_;
  }

  // The leader itself if no other is worth a lap.
  Runner* Rival(const Board& board, const mpz_class& generations) {
    if (BitWidth(generations) > kHashLifeOnlyBits && leader_ == &hashlife_) return leader_;
    if (leader_ != &dense_ && 1.5 * DenseSeconds(board) * leader_->pace < 1) return &dense_;
    if (AsDouble(generations) < lap_seconds_ * kRivalsShare * leader_->pace) return leader_;
    if (SparseTiles(board) * kSecondsToOpenTile > lap_seconds_ * kRivalsShare &&
        board.raster() != nullptr) {
      return leader_;
    }
    const bool tries_sparse = leader_ != &sparse_ && CanGoSparse(board);
    const bool tries_hashlife = leader_ != &hashlife_ && !hashlife_.has_run_out_of_memory;
    if (tries_sparse && (!tries_hashlife || ++turns_ % 2 == 1)) return &sparse_;
    return tries_hashlife ? &hashlife_ : leader_;
  }

  absl::Status EndLap(const mpz_class& generations_left) {
    running_->pace = AsDouble(generation() - lap_start_) / elapsed_;
    const Clock::time_point start = WorkTime();
    ASSIGN_OR_RETURN(Board board, running_->simulation->Snapshot());
    Runner* next = leader_;
    if (running_ == leader_) {
      lap_seconds_ =
          std::max(2 * lap_seconds_, kLapsPerHandover * Seconds(WorkTime() - start).count());
      next = Rival(board, generations_left);
    } else if (running_->pace > leader_->pace) {
      leader_->simulation->Clear();
      next = leader_ = running_;
    }
    HandOver(std::move(board), next);
    return absl::OkStatus();
  }

  absl::Status Retire(const absl::Status& shortage, const mpz_class& generations_left) {
    running_->has_run_out_of_memory = true;
    absl::StatusOr<Board> board = running_->simulation->Snapshot();
    if (!board.ok()) return shortage;
    if (running_ == leader_) leader_ = Favourite(*board, generations_left);
    if (leader_->has_run_out_of_memory ||
        (running_ == &hashlife_ && BitWidth(generations_left) > kHashLifeOnlyBits)) {
      return shortage;
    }
    HandOver(*std::move(board), leader_);
    return absl::OkStatus();
  }

  // A leading HashLife keeps what it has learnt while a rival runs.
  void HandOver(Board board, Runner* next) {
    lap_start_ = board.generation;
    elapsed_ = 0;
    if (next == running_) return;
    if (running_ != nullptr && !(running_ == leader_ && leader_ == &hashlife_)) {
      running_->simulation->Clear();
    }
    running_ = next;
    running_->simulation->Load(std::move(board));
  }

  Runner dense_;
  Runner sparse_;
  Runner hashlife_;
  const DensePace dense_pace_;

  Board start_;
  Runner* leader_ = nullptr;
  Runner* running_ = nullptr;
  double lap_seconds_ = kFirstLapSeconds;
  mpz_class lap_start_;
  double elapsed_ = 0;
  int turns_ = 0;
};

}  // namespace

std::unique_ptr<Simulation> MakeRace(Runners runners, DensePace dense_pace) {
  return std::make_unique<Race>(std::move(runners), dense_pace);
}

}  // namespace quern::life
