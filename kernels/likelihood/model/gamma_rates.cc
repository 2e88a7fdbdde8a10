#include "kernels/likelihood/model/gamma_rates.h"

#include <boost/math/special_functions/gamma.hpp>

namespace quern::likelihood {

std::vector<RateCategory> GammaCategories(double shape, int count) {
  // With mean 1, the part of the mean that lies below a point is the distribution function of the
  // gamma with the next higher shape.
  std::vector<RateCategory> categories;
  double mean_below = 0;
  for (int i = 1; i <= count; ++i) {
    const double mean_through =
        i == count
            ? 1
            : boost::math::gamma_p(shape + 1, boost::math::gamma_p_inv(shape, 1.0 * i / count));
    categories.push_back({.rate = (mean_through - mean_below) * count, .weight = 1.0 / count});
    mean_below = mean_through;
  }
  return categories;
}

std::vector<RateCategory> GammaMedians(double shape, int count) {
  std::vector<RateCategory> categories(count);
  for (int i = 0; i < count; ++i) {
    categories[i] = {.rate = boost::math::gamma_p_inv(shape, (i + 0.5) / count),
                     .weight = 1.0 / count};
  }
  return categories;
}

}  // namespace quern::likelihood
