#pragma once

// A bounded L-BFGS minimiser that is driven by its caller.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "base/archive.h"

namespace quern::likelihood {

// The caller evaluates the function at point() and passes the result to Update, until done(). So it
// can evaluate many searches in one launch, and stop or save between evaluations.
class Minimiser {
 public:
  struct Sample {
    double value;  // May be infinite.
    std::vector<double> gradient;
    // A rough, positive second derivative along each coordinate, used as a preconditioner. It makes
    // the first step about the right size, whatever each coordinate's scale.
    std::vector<double> curvature;
  };

  // A coordinate's bounds, and the furthest that it may move in one step.
  struct Range {
    double lowest;
    double highest;
    double max_step;
  };

  Minimiser(std::vector<double> start, std::vector<Range> ranges);

  // Where to evaluate next; once done(), the best point.
  std::span<const double> point() const { return done() ? best_ : trial_; }
  void Update(Sample sample);

  bool done() const { return state_ != State::kSearching; }
  bool converged() const { return state_ == State::kConverged; }
  double best_value() const { return at_best_.value; }
  uint32_t evaluation_count() const { return evaluation_count_; }

  void Save(ArchiveWriter& archive) const;
  void Restore(ArchiveReader& archive);

 private:
  enum class State : uint8_t { kSearching, kConverged, kGaveUp };

  // One of L-BFGS's correction pairs: a past step, and the change that it made in the gradient.
  struct Correction {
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
  uint32_t stalled_steps_ = 0;  // Consecutive steps that gained next to nothing.
  std::vector<double> best_;
  Sample at_best_{};
  std::deque<Correction> corrections_;  // The latest first.
  std::vector<double> direction_;
  double step_size_ = 1;
  std::vector<double> trial_;
};

}  // namespace quern::likelihood
