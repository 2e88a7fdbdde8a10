#include "kernels/collatz/verify/verify_task.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/arithmetic.h"
#include "base/work_context.h"

namespace quern::collatz {
namespace {

constexpr uint32_t kCheckpointVersion = 1;
constexpr int kSmallestTableBits = 16;

// A height at or below which no number up to `largest` can reach `peak`. A peak under 3n+1 is twice
// that under the shortcut map, and the last 1 covers the rounding of doubles.
i32 HeightBelow(const mpz_class& peak, u128 largest) {
  const double bits = Log2(peak) - std::log2(static_cast<double>(largest)) - 1;
  return static_cast<i32>(std::floor(bits * int{HALVING})) - 1;
}

// A number of shortcut steps within which no glide can have `glide` standard steps. An odd step
// counts as two standard steps, but a walk with too many odd ones cannot have fallen.
i32 StepsBelow(const mpz_class& glide) {
  return (glide.get_si() - 1) * (CLIMB + HALVING) / (CLIMB + 2 * HALVING);
}

Range FilterableNumbers(const Range& range) {
  return {std::max<u128>(range.first, SMALLEST_FILTERED), range.last};
}

// The task's progress, which a checkpoint holds.
struct State {
  bool done = false;
  // Set if the longest glide found is so short that the filter may have skipped a longer one. The
  // host then walks the whole range.
  bool walks_all_again = false;
  u128 next = 0;            // The next number to walk, or the start of the current window.
  uint64_t next_class = 0;  // Within that window.
  u32 depth = 0;            // The depth of the sieve that `next_class` refers to.
  Verification before;      // The result for the numbers before `next`.
  Verification window;      // The result for the current window so far, plus the earlier maxima.
};

// The smallest numbers of a range are walked exactly, one by one. The rest are filtered window by
// window, and only the filter's suspects are walked. The maxima so far set the filter's limits.
class VerifyTask final : public TaskFor<Verification> {
 public:
  VerifyTask(FilterCache& filters, Cpu& host, const VerifyRequest& request)
      : filters_(filters),
        threads_(host.threads()),
        request_(request),
        range_(request.range),
        table_bits_(TableBits(request)),
        state_{.next = range_.first} {
    if (table_bits_ > 0) SeedMaxima();
  }

  absl::Status RunSlice() override {
    if (state_.next <= last_unfiltered()) {
      return walk_sizer_.Run([&](double budget) { return WalkUnfiltered(budget); });
    }
    if (cached_->lookahead_words_built < LookaheadWords(cached_->shape)) return BuildLookahead();
    return cached_->sizer.Run([&](double budget) { return FilterClasses(budget); });
  }

  bool done() const override { return state_.done; }

  double progress() const override {
    constexpr double kFirstPass = 0.999;
    if (state_.done) return 1;
    double finished = static_cast<double>(state_.next - range_.first);
    if (state_.next_class > 0 && cached_) {
      finished += window().size() * state_.next_class / cached_->filter->class_count();
    }
    const double share = finished / range_.size();
    return state_.walks_all_again ? std::lerp(kFirstPass, 1.0, share) : kFirstPass * share;
  }

  absl::Status Save(ArchiveWriter& checkpoint) const override {
    checkpoint.PutVersion(kCheckpointVersion);
    checkpoint.Put(state_.done, state_.walks_all_again, state_.next, state_.next_class,
                   state_.depth);
    state_.before.Save(checkpoint);
    state_.window.Save(checkpoint);
    return absl::OkStatus();
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("Collatz checkpoint", kCheckpointVersion);
    State state;
    checkpoint.Get(state.done, state.walks_all_again, state.next, state.next_class, state.depth);
    state.before = Verification::Load(checkpoint);
    state.window = Verification::Load(checkpoint);
    RETURN_IF_ERROR(checkpoint.status());
    // A checkpoint from the first release left escapes out of the glides and peaks. If it has any,
    // it is ignored and the range starts again.
    const Verification& found = state.before;
    if (found.escapes.empty() || found.glide_peak.value >> kEscapeBits > 0) {
      state_ = std::move(state);
    }
    return absl::OkStatus();
  }

  Verification TakeResult() override {
    state_.before.Finish(request_);
    return std::move(state_.before);
  }

 private:
  absl::Status PrepareMore() override {
    if (last_unfiltered() == range_.last) return absl::OkStatus();
    ASSIGN_OR_RETURN(cached_, filters_.Get(table_bits_, request_.options.sieve == Sieve::kFull));
    if (SafeHeight(state_.before, range_.last) < cached_->shape.ceiling) {
      return absl::InternalError("the sieves could hide this range's highest peak");
    }
    // A checkpoint from a device with other tables numbers its classes differently, so its window
    // is redone.
    if (state_.depth != cached_->shape.depth) state_.next_class = 0;
    state_.depth = cached_->shape.depth;
    return cached_->filter->Prepare(BitLength(range_.last));
  }

  // Starts the maxima from a number that climbs above the sieves' ceiling, so that nothing the
  // sieves remove can be the maximum. It ends in SizeBits - 3 binary ones, and is a multiple of 3,
  // which no merge rule removes. One of the last three numbers with that ending is such a multiple.
  void SeedMaxima() {
    const u128 spacing = u128{1} << (SizeBits(FilterableNumbers(range_)) - 3);
    u128 seed = (range_.last - (spacing - 1)) | (spacing - 1);
    while (seed % 3 != 0) seed -= spacing;
    Verification alone;
    alone.AddNumber(seed, request_);
    state_.before = {alone.glide_peak, alone.glide};
  }

  u128 last_unfiltered() const {
    return table_bits_ == 0 || state_.walks_all_again ? range_.last : SMALLEST_FILTERED - 1;
  }

  Range window() const {
    const u128 longest = u128{PROGRESSION_LENGTH} << cached_->shape.depth;
    return {state_.next, state_.next + std::min(longest - 1, range_.last - state_.next)};
  }

  // The filter measures every walk longer than this. Only a long range is sure to have a walk over
  // LONG_WALK.
  i32 max_unmeasured_steps() const {
    const i64 steps = SizeBits(range_) >= 27 ? LONG_WALK : i32{kUncheckedSteps};
    // A shortcut step is one or two standard steps.
    return std::min(steps, request_.options.step_limit / 2);
  }

  i32 SafeHeight(const Verification& so_far, u128 largest) const {
    const mpz_class& best = so_far.glide_peak.value;
    return HeightBelow(std::min(best, request_.peak_threshold.value_or(best)), largest);
  }

  i32 SafeSteps(const Verification& so_far) const {
    const i32 decided = request_.options.step_limit / 2;
    return so_far.glide.n == 0 ? decided : std::min(decided, StepsBelow(so_far.glide.value));
  }

  void MovePast(u128 last) {
    state_.done = last == range_.last;
    state_.next = last + 1;
  }

  absl::StatusOr<double> WalkUnfiltered(double budget) {
    const u128 count =
        std::min<u128>(static_cast<u64>(budget) - 1, last_unfiltered() - state_.next) + 1;
    const Range numbers{state_.next, state_.next + count - 1};
    std::vector<Verification> chunks(std::min<u128>(count, threads_.size()),
                                     {state_.before.glide_peak, state_.before.glide});
    threads_.ParallelFor(chunks.size(), [&](size_t chunk, size_t /*worker*/) {
      chunks[chunk].WalkAll(PartOf(numbers, {chunk, chunks.size()}), request_);
    });
    for (const Verification& chunk : chunks) RETURN_IF_ERROR(state_.before.Merge(chunk, request_));
    MovePast(numbers.last);
    return numbers.size();
  }

  absl::Status BuildLookahead() {
    const Uninterruptible shared_by_tasks;
    return cached_->lookahead_sizer.Run([&](double budget) -> absl::StatusOr<double> {
      size_t& built = cached_->lookahead_words_built;
      const size_t count = PiecesWithin(budget, 1, LookaheadWords(cached_->shape) - built);
      RETURN_IF_ERROR(cached_->filter->BuildLookahead(built, count));
      built += count;
      return count;
    });
  }

  absl::StatusOr<double> FilterClasses(double budget) {
    Filter& filter = *cached_->filter;
    const Range numbers = window();
    if (state_.next_class == 0) {
      state_.window = {state_.before.glide_peak, state_.before.glide};
      state_.window.removed.by_residue = numbers.count();
    }
    Window parameters = MakeWindow(cached_->shape, numbers);
    parameters.safe_height = SafeHeight(state_.window, numbers.last);
    parameters.safe_steps = SafeSteps(state_.window);
    parameters.max_unmeasured_steps = max_unmeasured_steps();

    size_t count =
        PiecesWithin(budget, 1, std::min(kMaxRunClasses, filter.class_count() - state_.next_class));
    // A short first run finds far better maxima than the seed, which leaves later runs few
    // suspects.
    if (std::exchange(is_first_run_, false)) {
      count = std::min(count, DivideRoundingUp(filter.class_count(), 96));
    }
    while (true) {
      ASSIGN_OR_RETURN(std::optional<FilterResult> filtered,
                       filter.Run(parameters, BitLength(range_.last), state_.next_class, count));
      if (filtered) {
        AddDeviceResult(*filtered, numbers);
        break;
      }
      count = DivideRoundingUp(count, 4);
    }
    RETURN_IF_ERROR(state_.window.CheckLists(request_));
    state_.next_class = (state_.next_class + count) % filter.class_count();
    if (state_.next_class == 0) RETURN_IF_ERROR(CloseWindow(numbers));
    return count;
  }

  void AddDeviceResult(FilterResult& filtered, const Range& numbers) {
    // The highest and the longest go first, so that most of the others need no exact walk.
    std::vector<Suspect>& suspects = filtered.suspects;
    if (suspects.size() > 2) {
      std::swap(suspects[0], *std::ranges::max_element(suspects, {}, &Suspect::height));
      std::swap(suspects[1], *std::ranges::max_element(suspects.begin() + 1, suspects.end(), {},
                                                       &Suspect::steps));
    }
    Verification& found = state_.window;
    i32 safe_height = 0, safe_steps = 0;
    u64 walked = 0;
    for (const Suspect& suspect : suspects) {
      if (suspect.height <= safe_height && suspect.steps <= safe_steps) continue;
      const LongWalks share = found.AddNumber(numbers.first + suspect.offset, request_);
      if (suspect.height == UNBOUNDED) found.long_walks.Add(share);
      ++walked;
      safe_height = SafeHeight(found, numbers.last);
      safe_steps = SafeSteps(found);
    }
    found.long_walks.Add({filtered.stats.long_walks, filtered.stats.long_walk_sum});
    found.removed.by_residue -= filtered.stats.past_residue;
    found.removed.by_mod_9 += filtered.stats.past_residue - filtered.stats.past_mod_9;
    found.removed.by_lookahead += filtered.stats.past_mod_9 - filtered.stats.candidates;
    found.removed.by_jumps += filtered.stats.candidates - walked;
    found.removed.by_exact_walk += walked;
  }

  absl::Status CloseWindow(const Range& numbers) {
    RETURN_IF_ERROR(state_.before.Merge(std::exchange(state_.window, {}), request_));
    MovePast(numbers.last);
    const Record& longest = state_.before.glide;
    if (state_.done && longest.n != 0 && StepsBelow(longest.value) < max_unmeasured_steps()) {
      state_ = {.walks_all_again = true, .next = range_.first};
    }
    return absl::OkStatus();
  }

  FilterCache& filters_;
  ThreadPool& threads_;
  const VerifyRequest request_;
  const Range range_;
  const int table_bits_;
  std::shared_ptr<CachedFilter> cached_;
  // In numbers. Under another map, one walk can take milliseconds.
  SliceSizer walk_sizer_{request_.options.map.is_standard() ? 4096.0 : 16.0};
  bool is_first_run_ = true;
  State state_;
};

}  // namespace

int TableBits(const VerifyRequest& request) {
  const Range& range = request.range;
  if (!request.options.map.is_standard() || request.options.step_limit < 2 * kUncheckedSteps ||
      range.last < SMALLEST_FILTERED) {
    return 0;
  }
  int bits = SizeBits(FilterableNumbers(range));
  if (request.peak_threshold) {  // Smaller tables have a lower ceiling.
    const i32 safe_height = HeightBelow(*request.peak_threshold, range.last);
    while (bits >= kSmallestTableBits && CeilingOf(bits - PROGRESSION_BITS) > safe_height) --bits;
  }
  return bits >= kSmallestTableBits ? bits : 0;
}

std::unique_ptr<TaskFor<Verification>> MakeVerifyTask(FilterCache& filters, Cpu& host,
                                                      const VerifyRequest& request) {
  return std::make_unique<VerifyTask>(filters, host, request);
}

}  // namespace quern::collatz
