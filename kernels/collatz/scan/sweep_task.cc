#include "kernels/collatz/scan/sweep_task.h"

#include <algorithm>
#include <cmath>

#include "kernels/collatz/exact/walk.h"
#include "kernels/collatz/tables/census.h"
#include "kernels/collatz/tables/tables.h"

namespace quern::collatz {
namespace {

constexpr uint32_t kCheckpointVersion = 1;
constexpr size_t kMaxOverflowsListed = 10'000;
constexpr u128 kLeastDeviceRange = 256;

// Goes through a range piece by piece. Devices sum what they measure, and hand over the numbers
// that they could not finish or that may beat the winners so far.
class SweepTask final : public TaskFor<Sweep> {
 public:
  SweepTask(SweepCache& cache, int kind, const Range& range)
      : cache_(cache), kind_(kind), range_(range), next_(range.first) {}

  absl::Status RunSlice() override {
    if (next_ <= last_for_host()) return WalkOnHost();
    return cache_.pacer(kind_).Run([&](double budget) { return SweepPiece(budget); });
  }

  bool done() const override { return done_; }

  double progress() const override {
    return done_ ? 1 : static_cast<double>(next_ - range_.first) / range_.size();
  }

  absl::Status Save(ArchiveWriter& checkpoint) const override {
    checkpoint.PutVersion(kCheckpointVersion);
    checkpoint.Put(done_, result_.overflow_count);
    for (const Record& record : {Record{next_, result_.sum}, result_.delay, result_.peak}) {
      record.Save(checkpoint);
    }
    checkpoint.PutArray(result_.overflows);
    return absl::OkStatus();
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("Collatz sweep checkpoint", kCheckpointVersion);
    const auto done = checkpoint.Get<bool>();
    const auto overflow_count = checkpoint.Get<uint64_t>();
    const Record place = Record::Load(checkpoint);
    Sweep result{place.value, Record::Load(checkpoint), Record::Load(checkpoint), overflow_count,
                 checkpoint.GetArray<std::vector<u128>>()};
    RETURN_IF_ERROR(checkpoint.status());
    done_ = done;
    next_ = place.n;
    result_ = std::move(result);
    return absl::OkStatus();
  }

  Sweep TakeResult() override { return std::move(result_); }

 private:
  absl::Status PrepareMore() override {
    if (last_for_host() == range_.last) return absl::OkStatus();
    ASSIGN_OR_RETURN(equipment_, cache_.Get(kind_, range_));
    if (goes_to_one() || equipment_.depth == 0) return absl::OkStatus();
    const Census census = TakeCensus(equipment_.depth);
    // The alpha rule leaves out the numbers that are 1 mod 4, which have one odd step each.
    fallen_sum_ = kind_ == SWEEP_GLIDE ? census.standard_steps
                                       : mpz_class(census.odd_steps - (1 << equipment_.depth) / 4);
    return absl::OkStatus();
  }

  bool goes_to_one() const { return kind_ <= SWEEP_DELAY_AND_PEAK; }

  // Heights say nothing about the glides of small numbers.
  u128 last_for_host() const {
    if (range_.count() < kLeastDeviceRange) return range_.last;
    return goes_to_one() ? 0 : std::min<u128>(range_.last, SMALLEST_FILTERED - 1);
  }

  void MovePast(u128 count) {
    done_ = count > range_.last - next_;
    next_ += count;
  }

  absl::Status WalkOnHost() {
    const u128 count = std::min<u128>(8191, last_for_host() - next_) + 1;
    Sweep found;
    for (u128 i = 0; i < count; ++i) RETURN_IF_ERROR(Add(next_ + i, 1, {UNFINISHED, 0}, found));
    result_.Merge(found);
    MovePast(count);
    return absl::OkStatus();
  }

  // Whole blocks if they start here, and otherwise single numbers up to the next block.
  Piece NextPiece(double budget) const {
    const u128 block = u128{1} << equipment_.depth;
    const u128 most = std::min(most_numbers_ - 1, range_.last - next_) + 1;
    Piece piece{.blocks = 1, .tail_bits = equipment_.tail_bits};
    if (block > 1 && next_ % block == 0 && most >= block) {
      piece.depth = equipment_.depth;
      piece.class_count = equipment_.class_count;
      piece.blocks = PiecesWithin(
          budget, piece.class_count,
          std::min<u128>({most / block, kMaxPieceBlocks, kMaxPieceWalks / piece.class_count}));
    } else {
      const u128 to_next_block = block > 1 ? block - next_ % block : kMaxPieceWalks;
      piece.class_count = PiecesWithin(budget, 1, std::min(most, to_next_block));
    }
    piece.origin = MakeOrigin(next_, piece.depth);
    // A jump has up to 13 steps, each of which can double what that rule compares.
    piece.room = (127 - 13 - BitLength(range_.last)) * HALVING;
    piece.count_bar =
        goes_to_one() ? result_.delay.value.get_si() + (result_.delay.n != 0) : i32{UNBOUNDED};
    piece.peak_bar = PeakBar(result_.peak);
    return piece;
  }

  i32 PeakBar(const Record& best) const {
    if (kind_ != SWEEP_DELAY_AND_PEAK) return UNBOUNDED;
    return best.n == 0 ? 0 : static_cast<i32>(Log2(best.value) * int{HALVING}) - 1;
  }

  absl::StatusOr<double> SweepPiece(double budget) {
    const Piece piece = NextPiece(budget);
    const u128 count = piece.depth > 0 ? u128{piece.blocks} << piece.depth : piece.class_count;
    ASSIGN_OR_RETURN(std::optional<Haul> haul, equipment_.sweeper->Run(piece));
    if (haul) {
      RETURN_IF_ERROR(Absorb(*haul));
      if (piece.depth > 0) result_.sum += fallen_sum_ * piece.blocks;
      MovePast(count);
      most_numbers_ = std::min(8 * most_numbers_, u128{1} << 64);
    } else {
      most_numbers_ = count / 16;
    }
    return static_cast<double>(piece.class_count) * piece.blocks;
  }

  absl::Status Absorb(Haul& haul) {
    // The highest go first, so that most of the others no longer need a walk.
    std::ranges::sort(haul.finds, std::greater(),
                      [](const Find& find) { return find.measure.peak; });
    Sweep found{.sum = haul.sum, .peak = result_.peak};
    for (const Find& find : haul.finds) {
      RETURN_IF_ERROR(Add(next_ + find.offset, find.weight, find.measure, found));
    }
    if (found.delay.value > result_.delay.value) {
      ASSIGN_OR_RETURN(const Walk replay, WalkToOne(found.delay.n));
      if (replay.steps != found.delay.value)
        return absl::InternalError("a device's delay is wrong");
    }
    result_.Merge(found);
    return absl::OkStatus();
  }

  absl::Status Add(u128 n, u64 weight, Measure measure, Sweep& found) const {
    if (goes_to_one()) {
      if (measure.count == UNFINISHED || measure.peak >= PeakBar(found.peak)) {
        ASSIGN_OR_RETURN(const Walk walk, WalkToOne(n));
        measure.count = walk.steps;
        if (kind_ == SWEEP_DELAY_AND_PEAK) found.peak.Improve({n, walk.peak});
      }
      found.delay.Improve({n, measure.count});
    } else if (kind_ == SWEEP_GLIDE) {
      if (n == 1) return absl::OkStatus();
      const Walk walk = WalkExactly(n, {.step_limit = kMaxStepLimit});
      if (walk.ending == Ending::kFalls) measure.count = walk.steps;
    } else {
      if (n % 4 != 3) return absl::OkStatus();
      if (measure.count == UNFINISHED) measure = measure_alpha_exactly(n, n >> 64);
      if (measure.peak == UNBOUNDED) {
        ++found.overflow_count;
        found.overflows.push_back(n);
      }
    }
    if (measure.count == UNFINISHED) return Undecided(n);
    found.sum += weight * measure.count;
    return absl::OkStatus();
  }

  SweepCache& cache_;
  const int kind_;
  const Range range_;
  SweepCache::Equipment equipment_;
  mpz_class fallen_sum_;  // Over the numbers of a block that have no class.
  // Pieces grow from small ones, whose winners leave the later ones few finds.
  u128 most_numbers_ = goes_to_one() ? 1024 : u128{1} << 64;

  u128 next_;
  bool done_ = false;
  Sweep result_;
};

}  // namespace

void Sweep::Merge(const Sweep& other) {
  sum += other.sum;
  delay.Improve(other.delay);
  peak.Improve(other.peak);
  overflow_count += other.overflow_count;
  if (overflow_count > kMaxOverflowsListed) {
    overflows.clear();
  } else if (other.overflow_count > 0) {
    overflows.insert(overflows.end(), other.overflows.begin(), other.overflows.end());
    std::ranges::sort(overflows);
  }
}

std::unique_ptr<TaskFor<Sweep>> MakeSweepTask(SweepCache& cache, int kind, const Range& range) {
  return std::make_unique<SweepTask>(cache, kind, range);
}

}  // namespace quern::collatz
