#pragma once

#include <cstdint>
#include <vector>

#include "kernels/formula/cells/cell.h"

namespace quern::formula {

// Order statistics of any run of a column's cells, in a step for each bit of their count.
//
// It is a wavelet matrix. Each cell is replaced by its rank among the distinct numbers; other cells
// come last. A level holds one bit of every rank, from the top bit down, and passes the ranks on to
// the next with the zeros first, so a run stays a run.
class RankIndex {
 public:
  explicit RankIndex(Strip strip);

  int64_t top() const { return top_; }
  int64_t end() const { return end_; }

  // These look at the rows from `top` up to `end`. `k` counts from 0.
  int64_t CountBelow(int64_t top, int64_t end, double x, bool or_equal) const;
  double Smallest(int64_t top, int64_t end, int64_t k) const;
  double FirstError(int64_t top, int64_t end) const;  // Or 0.

 private:
  struct Level {
    struct Word {
      u64 bits = 0;
      int64_t ones_before = 0;
    };

    int64_t OnesBefore(int64_t place) const;
    // Where a place goes in the next level, among the ranks that have this bit.
    int64_t Follow(int64_t place, bool bit) const {
      return bit ? zeros + OnesBefore(place) : place - OnesBefore(place);
    }

    u64 bit = 0;
    int64_t zeros = 0;
    std::vector<Word> words;
  };

  int64_t top_, end_;
  std::vector<double> numbers_;
  std::vector<Level> levels_;
  std::vector<std::pair<int64_t, double>> errors_;  // With their rows.
};

}  // namespace quern::formula
