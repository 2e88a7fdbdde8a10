#include "kernels/likelihood/model/decomposition.h"

#include <Eigen/Eigenvalues>
#include <cmath>

namespace quern::likelihood {

// A reversible rate matrix Q is similar to the symmetric D Q D^-1, where D holds the square roots
// of the frequencies. A base of frequency 0 can be neither at the root nor reached, so it gets an
// empty row, and its vectors stay 0.
ModelParameters Decompose(const Model& model) {
  const Eigen::Vector4d roots = Eigen::Vector4d(model.frequencies.data()).cwiseSqrt();
  const double scale = 1 / model.UnscaledRate();
  Eigen::Matrix4d symmetric = Eigen::Matrix4d::Zero();
  for (int from = 0; from < STATES; ++from) {
    for (int to = 0; to < STATES; ++to) {
      if (from == to || roots[from] == 0) continue;
      const double exchange = scale * model.Exchangeability(from, to);
      symmetric(from, to) = exchange * roots[from] * roots[to];
      symmetric(from, from) -= exchange * model.frequencies[to];
    }
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix4d> solver(symmetric);

  // Rounding leaves the stationary eigenvalue near 0, and a long branch would magnify the rest.
  const double noise = 1e-14 * solver.eigenvalues().cwiseAbs().maxCoeff();
  ModelParameters parameters{.invariant_share = model.invariant_share};
  for (int k = 0; k < STATES; ++k) {
    const double value = solver.eigenvalues()[k];
    parameters.values[k] = value > -noise ? 0 : value;
    parameters.frequencies[k] = model.frequencies[k];
    for (int state = 0; state < STATES; ++state) {
      if (roots[state] == 0) continue;
      parameters.vectors[state][k] = solver.eigenvectors()(state, k) / roots[state];
      parameters.inverse[k][state] = solver.eigenvectors()(state, k) * roots[state];
    }
  }
  for (size_t i = 0; i < model.categories.size(); ++i) {
    parameters.rates[i] = model.categories[i].rate;
    parameters.log_weights[i] = std::log(model.categories[i].weight);
  }
  return parameters;
}

}  // namespace quern::likelihood
