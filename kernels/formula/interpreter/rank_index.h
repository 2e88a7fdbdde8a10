#pragma once

// An index that finds order statistics of any run of a column's cells in logarithmic time.
//
// It is a wavelet matrix. Each cell is replaced by its rank among the distinct numbers; other cells
// come last. A level holds one bit of every rank, from the top bit down. It passes the ranks on to
// the next level with those whose bit is 0 first, so a run of cells becomes one run in each half.

#include <cstdint>
#include <vector>

#include "kernels/formula/cells/cell.h"

namespace quern::formula {

class RankIndex {
 public:
  explicit RankIndex(ColumnRange range);

  int64_t top() const { return top_; }
  int64_t end() const { return end_; }

  // These look at the rows from `top` up to `end`. `k` counts from 0.
  int64_t CountBelow(int64_t top, int64_t end, double x, bool or_equal) const;
  double Smallest(int64_t top, int64_t end, int64_t k) const;
  double FirstError(int64_t top, int64_t end) const;  // Returns 0 if there is none.

 private:
  struct Level {
    struct Word {
      u64 bits = 0;
      int64_t ones_before = 0;
    };

    int64_t OnesBefore(int64_t place) const;
    // Maps a position in this level to the next, within the half whose ranks have this bit.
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
  std::vector<std::pair<int64_t, double>> errors_;  // Each error with its row, from the top.
};

}  // namespace quern::formula
