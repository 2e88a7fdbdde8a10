// Adds up the progress of a run's equal parts, and measures its recent rate.

#pragma once

#include <cstddef>
#include <vector>

#include "absl/time/time.h"

namespace quern::service {

// Not thread-safe.
class ProgressMeter {
 public:
  explicit ProgressMeter(size_t part_count) : parts_(part_count) {}

  // For progress that a checkpoint brought, which says nothing about speed.
  void Restore(size_t part, double fraction) { parts_[part] = fraction; }

  // For a slice that ran between the two times. Returns the share of the whole that it did.
  double Advance(size_t part, double fraction, absl::Time start, absl::Time end);

  double fraction() const;
  // Over the last five to ten seconds of work. 0 until there has been some.
  double fraction_per_second() const;

 private:
  struct Sample {
    absl::Time time = absl::InfinitePast();
    double computed = 0;
  };

  std::vector<double> parts_;
  Sample older_;
  Sample newer_;
  Sample latest_;
};

}  // namespace quern::service
