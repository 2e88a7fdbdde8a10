#include "tests/reference/substitution_model.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <numeric>
#include <string>
#include <string_view>

namespace quern::reference {
namespace {

using likelihood::Component;
using likelihood::Family;

Matrix Multiply(const Matrix& a, const Matrix& b) {
  const size_t n = a.size();
  Matrix product(n, Vector(n));
  for (size_t i = 0; i < n; ++i) {
    for (size_t k = 0; k < n; ++k) {
      if (a[i][k] == 0) continue;
      for (size_t j = 0; j < n; ++j) product[i][j] += a[i][k] * b[k][j];
    }
  }
  return product;
}

Vector Normalized(Vector shares) {
  const long double sum = std::accumulate(shares.begin(), shares.end(), 0.0L);
  for (long double& share : shares) share /= sum;
  return shares;
}

// `bases` has 4 frequencies for all positions, or 4 for each.
long double BaseFrequency(const std::vector<double>& bases, const std::string& codon,
                          size_t position) {
  const size_t base = std::string_view("ACGT").find(codon[position]);
  return bases[bases.size() == 4 ? base : 4 * position + base];
}

long double ProductOfBases(const std::vector<double>& bases, const std::string& codon) {
  return BaseFrequency(bases, codon, 0) * BaseFrequency(bases, codon, 1) *
         BaseFrequency(bases, codon, 2);
}

// Empty if the model leaves them to follow from its rates.
Vector GivenFrequencies(const Component& component) {
  const std::vector<double>& given = component.frequencies.numbers;
  const std::vector<std::string>& states = component.family->alphabet.names();
  if (given.empty() || given.size() == states.size()) return {given.begin(), given.end()};
  Vector products;
  for (const std::string& codon : states) products.push_back(ProductOfBases(given, codon));
  return Normalized(products);
}

// The frequency of the codon's new base, as in Muse and Gaut (1994). With a frequency for each
// codon, that is multiplied by the rate of fixation, as in Yang and Nielsen (2008).
long double NewBaseFactor(const Component& component, const Family::Change& change) {
  const std::vector<std::string>& codons = component.family->alphabet.names();
  const std::vector<double>& given = component.frequencies.numbers;
  const std::string &from = codons[change.from], &to = codons[change.to];
  const size_t position = std::ranges::mismatch(from, to).in1 - from.begin();
  if (given.size() != codons.size()) return BaseFrequency(given, to, position);
  if (given[change.from] == 0 || given[change.to] == 0) return 0;
  const std::vector<double>& bias = component.mutation_bias;
  const long double selection = std::log(given[change.to] / ProductOfBases(bias, to) /
                                         (given[change.from] / ProductOfBases(bias, from)));
  return BaseFrequency(bias, to, position) *
         (selection == 0 ? 1 : -selection / std::expm1(-selection));
}

// The gamma distribution function with scale 1, by its power series.
long double GammaBelow(long double shape, long double x) {
  long double term = std::exp(shape * std::log(x) - x - std::lgamma(shape + 1)), sum = 0;
  for (int i = 1; sum + term != sum; ++i) {
    sum += term;
    term *= x / (shape + i);
  }
  return sum;
}

// Bisects the logarithm, since a small shape has tiny quantiles.
long double GammaQuantile(long double shape, long double share) {
  long double low = 1e-2000L, high = shape + 10 * std::sqrt(shape) + 10;
  for (int step = 0; step < 100; ++step) {
    const long double middle = std::sqrt(low * high);
    (GammaBelow(shape, middle) < share ? low : high) = middle;
  }
  return high;
}

}  // namespace

Matrix TransitionProbabilities(Matrix rates, long double distance) {
  const size_t n = rates.size();
  long double fastest = 0;
  for (size_t i = 0; i < n; ++i) fastest = std::max(fastest, -rates[i][i]);
  int squarings = 0;
  for (; fastest * distance > 0.5; ++squarings) distance /= 2;
  Matrix term(n, Vector(n));
  for (size_t i = 0; i < n; ++i) {
    term[i][i] = 1;
    for (long double& rate : rates[i]) rate *= distance;
  }
  Matrix sum = term;
  for (int order = 1; order <= 24; ++order) {
    term = Multiply(rates, term);
    for (size_t i = 0; i < n; ++i) {
      for (size_t j = 0; j < n; ++j) sum[i][j] += term[i][j] /= order;
    }
  }
  for (int i = 0; i < squarings; ++i) sum = Multiply(sum, sum);
  return sum;
}

MarkovProcess ProcessOf(const Component& component) {
  const Family& family = *component.family;
  const size_t n = family.alphabet.names().size();
  Vector frequencies = GivenFrequencies(component);
  Matrix rates(n, Vector(n));
  for (const Family::Change& change : family.changes) {
    long double rate = change.constant;
    if (family.target == Family::Target::kState) rate *= frequencies[change.to];
    if (family.target == Family::Target::kBase) rate *= NewBaseFactor(component, change);
    for (const size_t parameter : change.parameters) {
      if (parameter > 0) rate *= component.parameters.numbers[parameter - 1];
    }
    rates[change.from][change.to] = rate;
    rates[change.from][change.from] -= rate;
  }
  // After long enough, the process is in its stationary distribution wherever it started.
  if (frequencies.empty()) frequencies = Normalized(TransitionProbabilities(rates, 1e9)[0]);

  long double mean_rate = 0;
  for (size_t i = 0; i < n; ++i) mean_rate -= frequencies[i] * rates[i][i];
  for (Vector& row : rates) {
    for (long double& rate : row) rate /= mean_rate;
  }
  return {frequencies, rates};
}

std::vector<RateCategory> CategoriesOf(const likelihood::ModelSpec& model) {
  const size_t count = model.category_count;
  std::vector<RateCategory> categories;
  for (size_t i = 0; i < count; ++i) {
    if (model.gamma_shape.numbers.empty()) {
      categories.push_back({model.category_rates.numbers[i], model.category_weights.numbers[i]});
      continue;
    }
    // The means are equation 10 of Yang (1994).
    const long double shape = model.gamma_shape.numbers[0], weight = 1.0L / count;
    const auto mean_below = [&](size_t boundary) -> long double {
      if (boundary == 0 || boundary == count) return boundary == 0 ? 0 : 1;
      return GammaBelow(shape + 1, GammaQuantile(shape, boundary * weight));
    };
    categories.push_back({model.has_gamma_medians ? GammaQuantile(shape, (i + 0.5L) * weight)
                                                  : mean_below(i + 1) - mean_below(i),
                          weight});
  }
  return categories;
}

likelihood::StateSet StatesOf(char character, const likelihood::Alphabet& alphabet) {
  using Codes = std::map<char, std::string>;
  static const Codes dna = {{'U', "T"},   {'R', "AG"},  {'Y', "CT"}, {'S', "CG"},
                            {'W', "AT"},  {'K', "GT"},  {'M', "AC"}, {'B', "CGT"},
                            {'D', "AGT"}, {'H', "ACT"}, {'V', "ACG"}};
  static const Codes protein = {{'B', "DN"}, {'Z', "EQ"}, {'J', "IL"}};
  const char code = static_cast<char>(std::toupper(character));
  std::string meanings(1, code);
  if (alphabet.kind() == likelihood::DataKind::kDna && dna.contains(code)) meanings = dna.at(code);
  if (alphabet.kind() == likelihood::DataKind::kProtein && protein.contains(code))
    meanings = protein.at(code);

  likelihood::StateSet states = 0;
  for (size_t state = 0; state < alphabet.names().size(); ++state) {
    if (meanings.find(alphabet.names()[state]) != std::string::npos)
      states |= likelihood::StateSet{1} << state;
  }
  return states != 0 ? states : alphabet.all();
}

}  // namespace quern::reference
