#pragma once

#include <array>
#include <vector>

#include "kernels/likelihood/dna.h"

namespace quern::likelihood {

struct RateCategory {
  double rate;
  double weight;
};

// A time-reversible model of DNA with rates that vary among sites.
struct Model {
  // For AC, AG, AT, CG, CT and GT. Only their ratios matter.
  std::array<double, 6> exchangeabilities;
  Frequencies frequencies;
  // The weights and the invariant share sum to 1, and the mean rate of all sites is 1.
  std::vector<RateCategory> categories;
  double invariant_share = 0;

  double Exchangeability(int from, int to) const {
    constexpr int kPair[4][4] = {{0, 0, 1, 2}, {0, 0, 3, 4}, {1, 3, 0, 5}, {2, 4, 5, 0}};
    return from == to ? 0 : exchangeabilities[kPair[from][to]];
  }

  // Expected changes per unit of time, before branch lengths are scaled to make that 1.
  double UnscaledRate() const {
    double rate = 0;
    for (int from = 0; from < 4; ++from) {
      for (int to = 0; to < 4; ++to) {
        rate += frequencies[from] * Exchangeability(from, to) * frequencies[to];
      }
    }
    return rate;
  }
};

}  // namespace quern::likelihood
