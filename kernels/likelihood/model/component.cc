#include <Eigen/Dense>
#include <cmath>
#include <numeric>

#include "kernels/likelihood/model/spec.h"

namespace quern::likelihood {
namespace {

// `bases` has 4 frequencies for all positions, or 4 for each.
double BaseFrequency(std::span<const double> bases, size_t codon, int position) {
  return bases[4 * position % bases.size() + BaseAt(codon, position)];
}

double ProductOfBases(std::span<const double> bases, size_t codon) {
  return BaseFrequency(bases, codon, 0) * BaseFrequency(bases, codon, 1) *
         BaseFrequency(bases, codon, 2);
}

// The factor that the target codon contributes to a rate in Muse and Gaut's model: the frequency of
// the new base. If every codon has its own frequency, selection makes up the difference between
// that and what mutation alone would give, as in Yang and Nielsen's (2008) FMutSel.
double MuseGautTarget(const Component& component, const Family::Change& change) {
  const Alphabet& codons = component.family->alphabet;
  const std::vector<double>& frequencies = component.frequencies.numbers;
  const size_t from = codons.CodonOf(change.from), to = codons.CodonOf(change.to);
  const int position = BaseAt(from ^ to, 0) != 0 ? 0 : BaseAt(from ^ to, 1) != 0 ? 1 : 2;
  if (frequencies.size() != codons.size()) return BaseFrequency(frequencies, to, position);
  if (frequencies[change.from] == 0 || frequencies[change.to] == 0) return 0;
  const std::vector<double>& bases = component.mutation_bias;
  const double advantage = std::log(frequencies[change.to] / ProductOfBases(bases, to)) -
                           std::log(frequencies[change.from] / ProductOfBases(bases, from));
  return BaseFrequency(bases, to, position) *
         (advantage == 0 ? 1 : advantage / -std::expm1(-advantage));
}

// NaN unless there is exactly one solution.
std::vector<double> StationaryFrequencies(std::span<const double> rates, Eigen::Index states) {
  // Eigen reads by columns, so this is the transpose.
  Eigen::MatrixXd balance = Eigen::Map<const Eigen::MatrixXd>(rates.data(), states, states);
  balance /= balance.maxCoeff();
  balance.diagonal() = -balance.colwise().sum().eval();
  balance.row(0).setOnes();
  const Eigen::FullPivLU<Eigen::MatrixXd> decomposition(balance);
  if (!decomposition.isInvertible()) return std::vector<double>(states, NAN);
  const Eigen::VectorXd solution =
      decomposition.solve(Eigen::VectorXd::Unit(states, 0)).cwiseMax(0);
  return {solution.begin(), solution.end()};
}

}  // namespace

std::vector<double> Component::StateFrequencies() const {
  const Alphabet& alphabet = family->alphabet;
  if (frequencies.numbers.empty()) return StationaryFrequencies(Rates(), alphabet.size());
  if (frequencies.numbers.size() == alphabet.size()) return frequencies.numbers;
  std::vector<double> products(alphabet.size());
  for (size_t state = 0; state < products.size(); ++state) {
    products[state] = ProductOfBases(frequencies.numbers, alphabet.CodonOf(state));
  }
  const double sum = std::accumulate(products.begin(), products.end(), 0.0);
  for (double& product : products) product /= sum;
  return products;
}

std::vector<double> Component::Rates() const {
  const size_t states = family->alphabet.size();
  const std::vector<double> targets = family->target == Family::Target::kState
                                          ? StateFrequencies()
                                          : std::vector<double>(states, 1);
  std::vector<double> rates(states * states);
  for (const Family::Change& change : family->changes) {
    double rate = change.constant * targets[change.to];
    if (family->target == Family::Target::kBase) rate *= MuseGautTarget(*this, change);
    for (const uint16_t parameter : change.parameters) {
      if (parameter > 0) rate *= parameters.numbers[parameter - 1];
    }
    rates[change.from * states + change.to] = rate;
  }
  return rates;
}

}  // namespace quern::likelihood
