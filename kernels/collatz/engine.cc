#include "kernels/collatz/engine.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "base/errors.h"

namespace quern::collatz {
namespace {

constexpr int kSmallestFilteredBits = LINE_BITS + 2;  // Of a range's size.
constexpr u128 kExactWalksPerSlice = 1 << 15;

constexpr uint32_t kCheckpointVersion = 1;

// The largest power of two that fits in a range, as its exponent.
int SizeBits(const Range& range) {
  return range.first > range.last ? 0 : BitLength(range.last - range.first + 1) - 1;
}

// The numbers of a request that are filtered: all from some number on, or none.
std::optional<Range> FilteredNumbers(const VerifyRequest& request) {
  const Range numbers{std::max<u128>(request.range.first, SMALLEST_FILTERED), request.range.last};
  // A shortcut step is one or two standard ones.
  const bool has_steps = request.step_limit >= 2 * kUncheckedSteps;
  if (has_steps && SizeBits(numbers) >= kSmallestFilteredBits) return numbers;
  return std::nullopt;
}

Range PartOf(const Range& range, Part part) {
  const auto start = [&](size_t index) {
    return range.first + FromBig((ToBig(range.last - range.first) + 1) * index / part.count);
  };
  return {start(part.index), start(part.index + 1) - 1};
}

bool Beats(u128 n, const mpz_class& value, const Record& best) {
  return value > best.value || (value == best.value && n < best.n);
}

absl::Status CheckUndecided(size_t count, const VerifyRequest& request) {
  if (count <= kMaxUndecided) return absl::OkStatus();
  return InvalidInput("step limit", absl::StrCat("more than ", kMaxUndecided, " numbers need over ",
                                                 request.step_limit, " steps; raise it"));
}

// The first numbers of a range may be walked exactly, one by one. The rest are filtered window by
// window, and only the filter's suspects are walked. The best peak so far decides what is suspect.
class VerifyTask final : public TaskFor<Verification> {
 public:
  VerifyTask(FilterCache& filters, const VerifyRequest& request, Part part)
      : filters_(filters),
        request_(request),
        part_(PartOf(request.range, part)),
        last_unfiltered_(part_.last),
        next_(part_.first) {
    const std::optional<Range> filtered = FilteredNumbers(request);
    if (!filtered) return;
    last_unfiltered_ = std::min(filtered->first - 1, part_.last);
    // The last number that ends in SizeBits - 1 ones climbs above the sieves' ceiling, so nothing
    // that they remove can be the winner. Every part starts from the same one.
    const u128 ones = (u128{1} << (SizeBits(*filtered) - 1)) - 1;
    const u128 seed = ((filtered->last - ones) & ~ones) | ones;
    result_.glide_peak = {seed, WalkExactly(seed, Sieve::kDescent, request.step_limit).peak};
  }

  absl::Status RunSlice() override {
    if (next_ <= last_unfiltered_) return WalkUnfiltered();
    if (cached_->lookahead_words_built < LookaheadWords(cached_->shape)) return BuildLookahead();
    return cached_->pacer.Run([&](double budget) { return FilterClasses(budget); });
  }

  bool done() const override { return done_; }

  double progress() const override {
    if (done_) return 1;
    double finished = static_cast<double>(next_ - part_.first);
    if (next_class_ > 0 && cached_) {
      finished += window().size() * next_class_ / cached_->filter->class_count();
    }
    return finished / part_.size();
  }

  absl::Status Save(ArchiveWriter& checkpoint) const override {
    checkpoint.PutVersion(kCheckpointVersion);
    checkpoint.Put(done_, next_, next_class_, depth_, result_.glide_peak.n);
    checkpoint.PutArray(result_.glide_peak.value.get_str());
    checkpoint.PutArray(result_.undecided);
    return absl::OkStatus();
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("Collatz checkpoint", kCheckpointVersion);
    decltype(std::tuple(done_, next_, next_class_, depth_, result_.glide_peak.n)) place;
    std::apply([&](auto&... fields) { checkpoint.Get(fields...); }, place);
    const std::string peak = checkpoint.GetArray();
    auto undecided = checkpoint.GetArray<std::vector<u128>>();
    RETURN_IF_ERROR(checkpoint.status());
    std::tie(done_, next_, next_class_, depth_, result_.glide_peak.n) = place;
    result_.glide_peak.value = peak;
    result_.undecided = std::move(undecided);
    return absl::OkStatus();
  }

  Verification TakeResult() override {
    Record& winner = result_.glide_peak;
    result_.winning_value = std::exchange(
        winner.value, WalkExactly(winner.n, Sieve::kDescent, request_.step_limit).peak);
    std::ranges::sort(result_.undecided);
    return std::move(result_);
  }

 private:
  absl::Status PrepareMore() override {
    if (last_unfiltered_ == part_.last) return absl::OkStatus();
    const int size_bits = SizeBits({std::max(part_.first, last_unfiltered_ + 1), part_.last});
    ASSIGN_OR_RETURN(cached_, filters_.Get(std::max(size_bits, kSmallestFilteredBits),
                                           request_.sieve == Sieve::kFull));
    if (SafeHeight(request_.range.last) < cached_->shape.ceiling) {
      return absl::InternalError("the sieves could hide this range's highest peak");
    }
    // A checkpoint from a device with other tables counts other classes, so its window is redone.
    if (std::exchange(depth_, cached_->shape.depth) != cached_->shape.depth) {
      next_class_ = 0;
      std::erase_if(result_.undecided, [&](u128 n) { return n >= next_; });
    }
    return cached_->filter->Prepare(number_bits());
  }

  int number_bits() const { return BitLength(request_.range.last); }

  Range window() const {
    const u128 longest = u128{LINE_LENGTH} << cached_->shape.depth;
    return {next_, next_ + std::min(longest - 1, part_.last - next_)};
  }

  void MovePast(u128 last) {
    done_ = last == part_.last;
    next_ = last + 1;
  }

  // No number up to `largest` that stays at this height reaches the best peak. A peak in standard
  // steps is twice that in shortcut steps, and the last unit covers the rounding of doubles.
  i32 SafeHeight(u128 largest) const {
    long exponent = 0;  // NOLINT(google-runtime-int): GMP's type.
    const double mantissa = mpz_get_d_2exp(&exponent, result_.glide_peak.value.get_mpz_t());
    const double bits = std::log2(mantissa / static_cast<double>(largest)) + exponent - 1;
    return static_cast<i32>(std::floor(bits * int{HALVING})) - 1;
  }

  absl::Status Walk(u128 n, Sieve sieve) {
    Glide glide = WalkExactly(n, sieve, request_.step_limit);
    Record& best = result_.glide_peak;
    if (Beats(n, glide.peak, best)) best = {n, std::move(glide.peak)};
    if (!glide.decided) result_.undecided.push_back(n);
    return CheckUndecided(result_.undecided.size(), request_);
  }

  absl::Status WalkUnfiltered() {
    const u128 count = std::min(kExactWalksPerSlice - 1, last_unfiltered_ - next_) + 1;
    for (u128 i = 0; i < count; ++i) RETURN_IF_ERROR(Walk(next_ + i, Sieve::kDescent));
    MovePast(next_ + count - 1);
    return absl::OkStatus();
  }

  absl::Status BuildLookahead() {
    return cached_->lookahead_pacer.Run([&](double budget) -> absl::StatusOr<double> {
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
    Window parameters = MakeWindow(cached_->shape, numbers);
    parameters.safe_height = SafeHeight(numbers.last);
    parameters.max_steps = request_.step_limit / 2;

    size_t count =
        PiecesWithin(budget, 1, std::min(kMaxRunClasses, filter.class_count() - next_class_));
    // A short first run finds a far higher peak than the seed's, which leaves the rest few
    // suspects.
    if (std::exchange(is_first_run_, false)) {
      count = std::min(count, DivideRoundingUp(filter.class_count(), 48));
    }
    std::optional<std::vector<Suspect>> suspects;
    while (true) {
      ASSIGN_OR_RETURN(suspects, filter.Run(parameters, number_bits(), next_class_, count));
      if (suspects) break;
      count = DivideRoundingUp(count, 4);
    }

    // The highest go first, so that most of the others no longer need a walk.
    std::ranges::sort(*suspects, std::greater(), &Suspect::height);
    for (const Suspect& suspect : *suspects) {
      const u128 n = numbers.first + suspect.offset;
      if (suspect.height > SafeHeight(n)) RETURN_IF_ERROR(Walk(n, request_.sieve));
    }
    next_class_ = (next_class_ + count) % filter.class_count();
    if (next_class_ == 0) MovePast(numbers.last);
    return count;
  }

  FilterCache& filters_;
  const VerifyRequest request_;
  const Range part_;
  u128 last_unfiltered_;
  std::shared_ptr<CachedFilter> cached_;

  u128 next_;              // The next number to walk, or the start of the current window.
  size_t next_class_ = 0;  // Within that window.
  u32 depth_ = 0;          // Of the sieve whose classes those are.
  bool is_first_run_ = true;
  bool done_ = false;
  Verification result_;
};

}  // namespace

absl::Status Verification::Merge(const Verification& other, const VerifyRequest& request) {
  if (Beats(other.glide_peak.n, other.winning_value, {glide_peak.n, winning_value})) {
    glide_peak = other.glide_peak;
    winning_value = other.winning_value;
  }
  const auto added =
      undecided.insert(undecided.end(), other.undecided.begin(), other.undecided.end());
  std::ranges::inplace_merge(undecided, added);
  return CheckUndecided(undecided.size(), request);
}

Demand Engine::Estimate(const VerifyRequest& request) const {
  const std::optional<Range> filtered = FilteredNumbers(request);
  if (!filtered) return {};  // The host walks them, whatever the device.
  const bool is_full = request.sieve == Sieve::kFull;
  const double operations_per_number = (is_full ? 0.1 : 0.3) * (device_.AsGpu() ? 1 : 8);
  const double table_bytes = filters_.TableBytes(SizeBits(*filtered), is_full);
  return {.integer_operations = operations_per_number * filtered->size(),
          .launches = 10,
          .host_bytes = table_bytes,
          .device_bytes = table_bytes};
}

absl::StatusOr<std::unique_ptr<TaskFor<Verification>>> Engine::Verify(const VerifyRequest& request,
                                                                      Part part) {
  if (request.step_limit < 1 || request.step_limit > kMaxStepLimit) {
    return InvalidInput("step limit", absl::StrCat("it must be from 1 to ", kMaxStepLimit, ", not ",
                                                   request.step_limit));
  }
  return std::make_unique<VerifyTask>(filters_, request, part);
}

}  // namespace quern::collatz
