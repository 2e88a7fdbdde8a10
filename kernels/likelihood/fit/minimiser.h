#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "base/archive.h"

namespace quern::likelihood {

// Limited-memory BFGS within bounds. It names a point and is told what is there, so that a caller
// can evaluate many searches in one launch, and stop or save between evaluations.
class Minimiser {
 public:
  struct Sample {
    double value;  // May be infinite.
    std::vector<double> gradient;
    // A rough second derivative along each coordinate, above 0. It makes the first step about
    // right, and coordinates of any scale behave alike.
    std::vector<double> curvature;
  };

  // No coordinate moves further than `reach` in one step.
  struct Range {
    double lowest;
    double highest;
    double reach;
  };

  Minimiser(std::vector<double> start, std::vector<Range> ranges);

  // Where to evaluate next; once done(), the best point.
  std::span<const double> point() const { return done() ? best_ : trial_; }
  void Tell(Sample sample);

  bool done() const { return state_ != State::kSearching; }
  bool converged() const { return state_ == State::kConverged; }
  double best_value() const { return at_best_.value; }
  uint32_t evaluation_count() const { return evaluation_count_; }

  void Save(ArchiveWriter& archive) const;
  void Restore(ArchiveReader& archive);

 private:
  enum class State : uint8_t { kSearching, kConverged, kGaveUp };

  // A past step, and how it changed the gradient.
  struct Memory {
    std::vector<double> step;
    std::vector<double> change;
  };

  void Accept(Sample sample);
  void Backtrack(double value, double expected_change);
  void ChooseDirection();
  void PlaceTrial();

  std::vector<Range> ranges_;
  State state_ = State::kSearching;
  uint32_t evaluation_count_ = 0;
  uint32_t idle_steps_ = 0;  // In a row, that gained next to nothing.
  std::vector<double> best_;
  Sample at_best_{};
  std::deque<Memory> memories_;  // The latest first.
  std::vector<double> direction_;
  double step_size_ = 1;
  std::vector<double> trial_;
};

}  // namespace quern::likelihood
