#pragma once

// Helpers for the tests of the likelihood engine.

#include <cmath>
#include <memory>
#include <string_view>
#include <vector>

#include "backends/testing.h"
#include "kernels/likelihood/engine.h"
#include "kernels/testing.h"
#include "tests/reference/likelihood.h"

namespace quern::likelihood {

inline Request MakeRequest(const std::vector<Sequence>& sequences, const Scheme::Options& options,
                           std::vector<Tree> trees, Request::Details details = {}) {
  return {.scheme = Unwrap(Scheme::Create(Unwrap(Alignment::Create({sequences})), options)),
          .trees = std::move(trees),
          .details = details};
}

inline std::vector<Result> Compute(Device& device, const Request& request) {
  return Unwrap(RunAlone(Engine(device).Compute(request)));
}

inline testing::Matcher<double> IsCloseTo(double expected, double tolerance = 1e-11) {
  return testing::DoubleNear(expected,
                             std::isinf(expected) ? 0 : tolerance * (1 + std::abs(expected)));
}

inline Tree Star(uint32_t taxa, double length) {
  Tree tree;
  for (uint32_t taxon = 0; taxon < taxa; ++taxon) tree.nodes.push_back({0, taxon, length});
  tree.nodes.push_back({.child_count = taxa});
  return tree;
}

inline Tree Caterpillar(uint32_t taxa, double inner_length, double tip_length) {
  Tree tree{{{0, 0, tip_length}}};
  for (uint32_t taxon = 1; taxon < taxa; ++taxon) {
    tree.nodes.push_back({0, taxon, tip_length});
    tree.nodes.push_back({2, 0, inner_length});
  }
  return tree;
}

}  // namespace quern::likelihood
