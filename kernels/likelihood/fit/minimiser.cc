#include "kernels/likelihood/fit/minimiser.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace quern::likelihood {
namespace {

constexpr size_t kMaxCorrections = 30;
constexpr uint32_t kMaxEvaluations = 5'000;
// The search has converged after this many consecutive steps that each gain less than kMinGain.
constexpr uint32_t kMaxStalledSteps = 4;
constexpr double kMinGain = 2e-6;
// Armijo's condition: a step must gain this fraction of what the gradient predicts.
constexpr double kSufficientGain = 1e-4;

double Dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void AddMultiple(double factor, std::span<const double> added, std::span<double> sum) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += factor * added[i];
}

std::vector<double> Difference(std::vector<double> a, std::span<const double> b) {
  AddMultiple(-1, b, a);
  return a;
}

}  // namespace

Minimiser::Minimiser(std::vector<double> start, std::vector<Range> ranges)
    : ranges_(std::move(ranges)), best_(start), trial_(std::move(start)) {}

void Minimiser::Update(Sample sample) {
  const bool is_first = evaluation_count_++ == 0;
  const bool is_usable = std::isfinite(sample.value + Dot(sample.gradient, sample.curvature));
  if (is_first) {
    at_best_ = std::move(sample);
    if (!is_usable) state_ = State::kGaveUp;
    if (is_usable) ChooseDirection();
  } else {
    const double expected_change = Dot(at_best_.gradient, Difference(trial_, best_));
    if (is_usable && expected_change < 0 &&
        sample.value - at_best_.value <= kSufficientGain * expected_change) {
      Accept(std::move(sample));
    } else {
      Backtrack(sample.value, expected_change);
    }
  }
  if (!done() && evaluation_count_ == kMaxEvaluations) state_ = State::kGaveUp;
}

void Minimiser::Accept(Sample sample) {
  stalled_steps_ = at_best_.value - sample.value < kMinGain ? stalled_steps_ + 1 : 0;
  corrections_.push_front(
      {Difference(trial_, best_), Difference(sample.gradient, at_best_.gradient)});
  if (corrections_.size() > kMaxCorrections) corrections_.pop_back();
  best_ = trial_;
  at_best_ = std::move(sample);
  if (stalled_steps_ == kMaxStalledSteps) {
    state_ = State::kConverged;
  } else {
    ChooseDirection();
  }
}

// Shortens the step to the minimum of the parabola through the known values. If that leaves nothing
// to gain, the corrections may be misleading, so it drops them and tries once more.
void Minimiser::Backtrack(double value, double expected_change) {
  const double bottom = -expected_change / (2 * (value - at_best_.value - expected_change));
  step_size_ *= std::isfinite(bottom) ? std::clamp(bottom, 0.1, 0.5) : 0.1;
  if (-step_size_ * Dot(at_best_.gradient, direction_) > kMinGain / 100) {
    PlaceTrial();
  } else if (corrections_.empty()) {
    state_ = State::kConverged;
  } else {
    corrections_.clear();
    ChooseDirection();
  }
}

// Nocedal's (1980) two-loop recursion, over the coordinates that are not held at a bound.
void Minimiser::ChooseDirection() {
  const size_t size = best_.size();
  std::vector<double> is_free(size);
  std::vector<double> inverse_curvature(size);
  direction_.resize(size);
  for (size_t i = 0; i < size; ++i) {
    const double gradient = at_best_.gradient[i];
    is_free[i] = best_[i] != (gradient > 0 ? ranges_[i].lowest : ranges_[i].highest);
    inverse_curvature[i] = is_free[i] / at_best_.curvature[i];
    direction_[i] = -gradient * is_free[i];
  }
  const auto weighted_dot = [](std::span<const double> a, std::span<const double> b,
                               std::span<const double> weights) {
    double sum = 0;
    for (size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i] * weights[i];
    return sum;
  };

  struct Used {
    const Correction& correction;
    double step_dot_change;
    double alpha;
  };
  std::vector<Used> used;
  double scale = 1;
  for (const Correction& correction : corrections_) {
    const double step_dot_change = weighted_dot(correction.step, correction.change, is_free);
    const double change_size =
        weighted_dot(correction.change, correction.change, inverse_curvature);
    if (step_dot_change <= 1e-8 * change_size) continue;
    if (used.empty()) scale = step_dot_change / change_size;
    used.push_back({correction, step_dot_change,
                    weighted_dot(correction.step, direction_, is_free) / step_dot_change});
    AddMultiple(-used.back().alpha, correction.change, direction_);
  }
  for (size_t i = 0; i < size; ++i) direction_[i] *= scale * inverse_curvature[i];
  for (const auto& one : std::views::reverse(used)) {
    AddMultiple(
        one.alpha - weighted_dot(one.correction.change, direction_, is_free) / one.step_dot_change,
        one.correction.step, direction_);
  }

  step_size_ = 1;
  for (size_t i = 0; i < size; ++i) {
    direction_[i] *= is_free[i];
    const double room =
        direction_[i] > 0 ? ranges_[i].highest - best_[i] : best_[i] - ranges_[i].lowest;
    if (room > ranges_[i].max_step) {
      step_size_ = std::min(step_size_, ranges_[i].max_step / std::abs(direction_[i]));
    }
  }
  PlaceTrial();
}

void Minimiser::PlaceTrial() {
  for (size_t i = 0; i < trial_.size(); ++i) {
    trial_[i] =
        std::clamp(best_[i] + step_size_ * direction_[i], ranges_[i].lowest, ranges_[i].highest);
  }
}

void Minimiser::Save(ArchiveWriter& archive) const {
  archive.Put(state_, evaluation_count_, stalled_steps_, step_size_, at_best_.value,
              uint64_t{corrections_.size()});
  for (const auto* values :
       {&best_, &at_best_.gradient, &at_best_.curvature, &direction_, &trial_}) {
    archive.PutArray(*values);
  }
  for (const Correction& correction : corrections_) {
    archive.PutArray(correction.step);
    archive.PutArray(correction.change);
  }
}

void Minimiser::Restore(ArchiveReader& archive) {
  archive.Get(state_, evaluation_count_, stalled_steps_, step_size_, at_best_.value);
  corrections_.resize(archive.Get<uint64_t>());
  for (auto* values : {&best_, &at_best_.gradient, &at_best_.curvature, &direction_, &trial_}) {
    *values = archive.GetArray<std::vector<double>>();
  }
  for (Correction& correction : corrections_) {
    correction.step = archive.GetArray<std::vector<double>>();
    correction.change = archive.GetArray<std::vector<double>>();
  }
}

}  // namespace quern::likelihood
