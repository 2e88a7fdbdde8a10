#include "kernels/likelihood/fit/minimiser.h"

#include <cmath>

#include "base/testing.h"

namespace quern::likelihood {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

// Rosenbrock's valley, whose bottom is at (1, 1), with a wall where it is infinite.
std::vector<double> Descend(double highest_x) {
  Minimiser minimiser({-1.2, 1}, {{-9, highest_x, 1}, {-9, 9, 1}});
  while (!minimiser.done()) {
    const double x = minimiser.point()[0], y = minimiser.point()[1], height = y - x * x;
    minimiser.Update({.value = y > 2 ? INFINITY : 100 * height * height + (1 - x) * (1 - x),
                      .gradient = {-400 * x * height - 2 * (1 - x), 200 * height},
                      .curvature = {800 * x * x + 2, 200}});
  }
  EXPECT_TRUE(minimiser.converged());
  return {minimiser.point().begin(), minimiser.point().end()};
}

TEST(Minimiser, FollowsACurvedValley) {
  EXPECT_THAT(Descend(9), ElementsAre(DoubleNear(1, 1e-4), DoubleNear(1, 1e-4)));
}

TEST(Minimiser, StopsAtABound) {
  EXPECT_THAT(Descend(0.5), ElementsAre(0.5, DoubleNear(0.25, 1e-5)));
}

}  // namespace
}  // namespace quern::likelihood
