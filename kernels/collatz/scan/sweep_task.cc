#include "kernels/collatz/scan/sweep_task.h"

#include <algorithm>
#include <cmath>

#include "kernels/collatz/exact/walk.h"
#include "kernels/collatz/tables/survivor_counts.h"
#include "kernels/collatz/tables/tables.h"

namespace quern::collatz {
namespace {

constexpr uint32_t kSweepCheckpointVersion = 1;
constexpr size_t kMaxOverflowsListed = 10'000;
constexpr u128 kMinDeviceRange = 256;

// Goes through a range chunk by chunk. The device sums what it measures, and returns as outliers
// the numbers that it could not finish or that may beat the maxima so far.
class SweepTask final : public TaskFor<SweepResult> {
 public:
  SweepTask(SweepCache& cache, int kind, const Range& range)
      : cache_(cache), kind_(kind), range_(range), next_(range.first) {}

  absl::Status RunSlice() override {
    if (next_ <= last_for_host()) return WalkOnHost();
    return cache_.sizer(kind_).Run([&](double budget) { return SweepChunk(budget); });
  }

  bool done() const override { return done_; }

  double progress() const override {
    return done_ ? 1 : static_cast<double>(next_ - range_.first) / range_.size();
  }

  absl::Status Save(ArchiveWriter& checkpoint) const override {
    checkpoint.PutVersion(kSweepCheckpointVersion);
    checkpoint.Put(done_, result_.overflow_count);
    for (const Record& record : {Record{next_, result_.sum}, result_.delay, result_.peak}) {
      record.Save(checkpoint);
    }
    checkpoint.PutArray(result_.overflows);
    return absl::OkStatus();
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("Collatz sweep checkpoint", kSweepCheckpointVersion);
    const auto done = checkpoint.Get<bool>();
    const auto overflow_count = checkpoint.Get<uint64_t>();
    const Record place = Record::Load(checkpoint);
    SweepResult result{place.value, Record::Load(checkpoint), Record::Load(checkpoint),
                       overflow_count, checkpoint.GetArray<std::vector<u128>>()};
    RETURN_IF_ERROR(checkpoint.status());
    done_ = done;
    next_ = place.n;
    result_ = std::move(result);
    return absl::OkStatus();
  }

  SweepResult TakeResult() override { return std::move(result_); }

 private:
  absl::Status PrepareMore() override {
    if (last_for_host() == range_.last) return absl::OkStatus();
    ASSIGN_OR_RETURN(tables_, cache_.Get(kind_, range_));
    if (goes_to_one() || tables_.depth == 0) return absl::OkStatus();
    const DescentStats stats = ComputeDescentStats(tables_.depth);
    // checksum_alpha leaves out the numbers that are 1 mod 4, which have one odd step each.
    fallen_sum_ = kind_ == SWEEP_GLIDE ? stats.standard_steps
                                       : mpz_class(stats.odd_steps - (1 << tables_.depth) / 4);
    return absl::OkStatus();
  }

  bool goes_to_one() const { return kind_ <= SWEEP_DELAY_AND_PEAK; }

  // The host walks the numbers up to this. Heights (heights.h) do not hold for small numbers'
  // glides.
  u128 last_for_host() const {
    if (range_.count() < kMinDeviceRange) return range_.last;
    return goes_to_one() ? 0 : std::min<u128>(range_.last, SMALLEST_FILTERED - 1);
  }

  void MovePast(u128 count) {
    done_ = count > range_.last - next_;
    next_ += count;
  }

  absl::Status WalkOnHost() {
    const u128 count = std::min<u128>(8191, last_for_host() - next_) + 1;
    SweepResult found;
    for (u128 i = 0; i < count; ++i) RETURN_IF_ERROR(Add(next_ + i, 1, {UNFINISHED, 0}, found));
    result_.Merge(found);
    MovePast(count);
    return absl::OkStatus();
  }

  // Whole periods if one starts here, and otherwise single numbers up to the next period.
  Chunk NextChunk(double budget) const {
    const u128 period = u128{1} << tables_.depth;
    const u128 most = std::min(max_chunk_numbers_ - 1, range_.last - next_) + 1;
    Chunk chunk{.periods = 1, .tail_bits = tables_.tail_bits};
    if (period > 1 && next_ % period == 0 && most >= period) {
      chunk.depth = tables_.depth;
      chunk.class_count = tables_.class_count;
      chunk.periods = PiecesWithin(
          budget, chunk.class_count,
          std::min<u128>({most / period, kMaxChunkPeriods, kMaxChunkWalks / chunk.class_count}));
    } else {
      const u128 to_next_period = period > 1 ? period - next_ % period : kMaxChunkWalks;
      chunk.class_count = PiecesWithin(budget, 1, std::min(most, to_next_period));
    }
    chunk.origin = MakeOrigin(next_, chunk.depth);
    // A jump has up to 13 steps, each of which can double the value that the checksum tests.
    chunk.alpha_headroom = (127 - 13 - BitLength(range_.last)) * HALVING;
    chunk.count_threshold =
        goes_to_one() ? result_.delay.value.get_si() + (result_.delay.n != 0) : i32{UNBOUNDED};
    chunk.peak_threshold = PeakThreshold(result_.peak);
    return chunk;
  }

  i32 PeakThreshold(const Record& best) const {
    if (kind_ != SWEEP_DELAY_AND_PEAK) return UNBOUNDED;
    return best.n == 0 ? 0 : static_cast<i32>(Log2(best.value) * int{HALVING}) - 1;
  }

  absl::StatusOr<double> SweepChunk(double budget) {
    const Chunk chunk = NextChunk(budget);
    const u128 count = chunk.depth > 0 ? u128{chunk.periods} << chunk.depth : chunk.class_count;
    ASSIGN_OR_RETURN(std::optional<ChunkResult> chunk_result, tables_.sweeper->Run(chunk));
    if (chunk_result) {
      RETURN_IF_ERROR(AddDeviceResult(*chunk_result));
      if (chunk.depth > 0) result_.sum += fallen_sum_ * chunk.periods;
      MovePast(count);
      max_chunk_numbers_ = std::min(8 * max_chunk_numbers_, u128{1} << 64);
    } else {
      max_chunk_numbers_ = count / 16;
    }
    return static_cast<double>(chunk.class_count) * chunk.periods;
  }

  absl::Status AddDeviceResult(ChunkResult& chunk_result) {
    // Highest first, so that the best peak rises at once and most of the others need no exact walk.
    std::ranges::sort(chunk_result.outliers, std::greater(),
                      [](const MeasuredNumber& number) { return number.measure.peak; });
    SweepResult found{.sum = chunk_result.sum, .peak = result_.peak};
    for (const MeasuredNumber& number : chunk_result.outliers) {
      RETURN_IF_ERROR(Add(next_ + number.offset, number.weight, number.measure, found));
    }
    if (found.delay.value > result_.delay.value) {
      ASSIGN_OR_RETURN(const Walk replay, WalkToOne(found.delay.n));
      if (replay.steps != found.delay.value)
        return absl::InternalError("a device's delay is wrong");
    }
    result_.Merge(found);
    return absl::OkStatus();
  }

  absl::Status Add(u128 n, u64 weight, Measure measure, SweepResult& found) const {
    if (goes_to_one()) {
      if (measure.count == UNFINISHED || measure.peak >= PeakThreshold(found.peak)) {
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
  SweepCache::Entry tables_;
  // The sum over the numbers of one period that fall within its first `depth` steps.
  mpz_class fallen_sum_;
  // Chunks start small: their maxima raise the thresholds, so larger ones have few outliers.
  u128 max_chunk_numbers_ = goes_to_one() ? 1024 : u128{1} << 64;

  u128 next_;
  bool done_ = false;
  SweepResult result_;
};

}  // namespace

void SweepResult::Merge(const SweepResult& other) {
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

std::unique_ptr<TaskFor<SweepResult>> MakeSweepTask(SweepCache& cache, int kind,
                                                    const Range& range) {
  return std::make_unique<SweepTask>(cache, kind, range);
}

}  // namespace quern::collatz
