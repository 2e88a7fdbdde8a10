#include "kernels/collatz/engine.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "base/errors.h"

namespace quern::collatz {
namespace {

constexpr int kSmallestFilteredBits = LINE_BITS + 2;  // Of a range's size.
constexpr u128 kExactWalksPerSlice = 1 << 15;

// The first numbers of a range may be walked exactly, one by one. The rest are filtered window by
// window, and only the filter's suspects are walked. The best peak so far decides what is suspect.
class VerifyTask final : public TaskFor<Verification> {
 public:
  VerifyTask(FilterCache& filters, const VerifyRequest& request)
      : filters_(filters), request_(request), next_(request.range.first) {
    const Range& range = request.range;
    const u128 first = std::max<u128>(range.first, SMALLEST_FILTERED);
    // A shortcut step is one or two standard ones.
    const bool has_steps = request.step_limit >= 2 * kUncheckedSteps;
    size_bits_ = first > range.last ? 0 : BitLength(range.last - first + 1) - 1;
    last_unfiltered_ = has_steps && size_bits_ >= kSmallestFilteredBits ? first - 1 : range.last;
  }

  absl::Status Prepare() override {
    if (last_unfiltered_ == request_.range.last) return absl::OkStatus();
    ASSIGN_OR_RETURN(cached_, filters_.Get(size_bits_, request_.sieve == Sieve::kFull));
    RETURN_IF_ERROR(cached_->filter->Prepare(number_bits()));

    // The last number that ends in size_bits_ - 1 ones climbs above the sieves' ceiling, so nothing
    // that they remove can be the winner.
    const u128 ones = (u128{1} << (size_bits_ - 1)) - 1;
    const u128 seed = ((request_.range.last - ones) & ~ones) | ones;
    result_.glide_peak = {seed, WalkExactly(seed, Sieve::kDescent, request_.step_limit).peak};
    if (SafeHeight(request_.range.last) < cached_->shape.ceiling) {
      return absl::InternalError("the sieves could hide this range's highest peak");
    }
    return absl::OkStatus();
  }

  absl::Status RunSlice() override {
    if (next_ <= last_unfiltered_) return WalkUnfiltered();
    if (cached_->lookahead_words_built < LookaheadWords(cached_->shape)) return BuildLookahead();
    return cached_->pacer.Run([&](double budget) { return FilterClasses(budget); });
  }

  bool done() const override { return done_; }

  double progress() const override {
    if (done_) return 1;
    double finished = static_cast<double>(next_ - request_.range.first);
    if (next_class_ > 0) {
      finished += static_cast<double>(window().last - next_ + 1) * next_class_ /
                  cached_->filter->class_count();
    }
    return finished / (static_cast<double>(request_.range.last - request_.range.first) + 1);
  }

  Verification TakeResult() override {
    // The winner's walk may have been cut short by a merge.
    Record& winner = result_.glide_peak;
    winner.value = WalkExactly(winner.n, Sieve::kDescent, request_.step_limit).peak;
    std::ranges::sort(result_.undecided);
    return std::move(result_);
  }

 private:
  int number_bits() const { return BitLength(request_.range.last); }

  Range window() const {
    const u128 longest = u128{LINE_LENGTH} << cached_->shape.depth;
    return {next_, next_ + std::min(longest - 1, request_.range.last - next_)};
  }

  void MovePast(u128 last) {
    done_ = last == request_.range.last;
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
    if (glide.peak > best.value || (glide.peak == best.value && n < best.n)) {
      best = {n, std::move(glide.peak)};
    }
    if (!glide.decided) result_.undecided.push_back(n);
    if (result_.undecided.size() <= kMaxUndecided) return absl::OkStatus();
    return InvalidInput("step limit",
                        absl::StrCat("more than ", kMaxUndecided, " numbers need over ",
                                     request_.step_limit, " steps; raise it"));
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
  int size_bits_;
  u128 last_unfiltered_;
  std::shared_ptr<CachedFilter> cached_;

  u128 next_;              // The next number to walk, or the start of the current window.
  size_t next_class_ = 0;  // Within that window.
  bool is_first_run_ = true;
  bool done_ = false;
  Verification result_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TaskFor<Verification>>> Engine::Verify(
    const VerifyRequest& request) {
  if (request.step_limit < 1 || request.step_limit > kMaxStepLimit) {
    return InvalidInput("step limit", absl::StrCat("it must be from 1 to ", kMaxStepLimit, ", not ",
                                                   request.step_limit));
  }
  return std::make_unique<VerifyTask>(filters_, request);
}

}  // namespace quern::collatz
