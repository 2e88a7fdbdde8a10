#include "kernels/likelihood/fit/minimiser.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace quern::likelihood {
namespace {

constexpr size_t kMemories = 30;
constexpr uint32_t kMaxEvaluations = 5'000;
// The search ends after this many steps in a row that each gain less than kLeastGain.
constexpr uint32_t kIdleSteps = 4;
constexpr double kLeastGain = 2e-6;
// A step must gain this share of what the gradient promised.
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

void Minimiser::Tell(Sample sample) {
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
  idle_steps_ = at_best_.value - sample.value < kLeastGain ? idle_steps_ + 1 : 0;
  memories_.push_front({Difference(trial_, best_), Difference(sample.gradient, at_best_.gradient)});
  if (memories_.size() > kMemories) memories_.pop_back();
  best_ = trial_;
  at_best_ = std::move(sample);
  if (idle_steps_ == kIdleSteps) {
    state_ = State::kConverged;
  } else {
    ChooseDirection();
  }
}

// To the bottom of the parabola through what is known. When that leaves nothing to gain, the
// memories may have misled, so the search goes on once more without them.
void Minimiser::Backtrack(double value, double expected_change) {
  const double bottom = -expected_change / (2 * (value - at_best_.value - expected_change));
  step_size_ *= std::isfinite(bottom) ? std::clamp(bottom, 0.1, 0.5) : 0.1;
  if (-step_size_ * Dot(at_best_.gradient, direction_) > kLeastGain / 100) {
    PlaceTrial();
  } else if (memories_.empty()) {
    state_ = State::kConverged;
  } else {
    memories_.clear();
    ChooseDirection();
  }
}

// The two loops of Nocedal (1980), over the coordinates that no bound holds back.
void Minimiser::ChooseDirection() {
  const size_t size = best_.size();
  std::vector<double> is_free(size);
  std::vector<double> softness(size);
  direction_.resize(size);
  for (size_t i = 0; i < size; ++i) {
    const double gradient = at_best_.gradient[i];
    is_free[i] = best_[i] != (gradient > 0 ? ranges_[i].lowest : ranges_[i].highest);
    softness[i] = is_free[i] / at_best_.curvature[i];
    direction_[i] = -gradient * is_free[i];
  }
  const auto weighted_dot = [](std::span<const double> a, std::span<const double> b,
                               std::span<const double> weights) {
    double sum = 0;
    for (size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i] * weights[i];
    return sum;
  };

  struct Used {
    const Memory& memory;
    double bend;
    double share;
  };
  std::vector<Used> used;
  double scale = 1;
  for (const Memory& memory : memories_) {
    const double bend = weighted_dot(memory.step, memory.change, is_free);
    const double change_size = weighted_dot(memory.change, memory.change, softness);
    if (bend <= 1e-8 * change_size) continue;
    if (used.empty()) scale = bend / change_size;
    used.push_back({memory, bend, weighted_dot(memory.step, direction_, is_free) / bend});
    AddMultiple(-used.back().share, memory.change, direction_);
  }
  for (size_t i = 0; i < size; ++i) direction_[i] *= scale * softness[i];
  for (const auto& one : std::views::reverse(used)) {
    AddMultiple(one.share - weighted_dot(one.memory.change, direction_, is_free) / one.bend,
                one.memory.step, direction_);
  }

  step_size_ = 1;
  for (size_t i = 0; i < size; ++i) {
    direction_[i] *= is_free[i];
    const double room =
        direction_[i] > 0 ? ranges_[i].highest - best_[i] : best_[i] - ranges_[i].lowest;
    if (room > ranges_[i].reach) {
      step_size_ = std::min(step_size_, ranges_[i].reach / std::abs(direction_[i]));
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
  archive.Put(state_, evaluation_count_, idle_steps_, step_size_, at_best_.value,
              uint64_t{memories_.size()});
  for (const auto* values :
       {&best_, &at_best_.gradient, &at_best_.curvature, &direction_, &trial_}) {
    archive.PutArray(*values);
  }
  for (const Memory& memory : memories_) {
    archive.PutArray(memory.step);
    archive.PutArray(memory.change);
  }
}

void Minimiser::Restore(ArchiveReader& archive) {
  archive.Get(state_, evaluation_count_, idle_steps_, step_size_, at_best_.value);
  memories_.resize(archive.Get<uint64_t>());
  for (auto* values : {&best_, &at_best_.gradient, &at_best_.curvature, &direction_, &trial_}) {
    *values = archive.GetArray<std::vector<double>>();
  }
  for (Memory& memory : memories_) {
    memory.step = archive.GetArray<std::vector<double>>();
    memory.change = archive.GetArray<std::vector<double>>();
  }
}

}  // namespace quern::likelihood
