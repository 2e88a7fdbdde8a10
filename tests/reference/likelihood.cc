#include "tests/reference/likelihood.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

namespace quern::reference {
namespace {

using likelihood::Sequence;
using likelihood::StateSet;
using likelihood::Tree;

using Matrix = std::vector<long double>;

Matrix Multiply(const Matrix& a, const Matrix& b, size_t n) {
  Matrix product(n * n);
  for (size_t i = 0; i < n; ++i) {
    for (size_t k = 0; k < n; ++k) {
      if (a[i * n + k] == 0) continue;
      for (size_t j = 0; j < n; ++j) product[i * n + j] += a[i * n + k] * b[k * n + j];
    }
  }
  return product;
}

// With its diagonal, and one expected change for each unit of length.
Matrix ScaledRates(const likelihood::Component& component) {
  const std::vector<double> frequencies = component.StateFrequencies();
  const std::vector<double> given = component.Rates();
  const size_t n = frequencies.size();
  Matrix rates(given.begin(), given.end());
  long double mean = 0;
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j < n; ++j) rates[i * n + i] -= given[i * n + j];
    mean -= frequencies[i] * rates[i * n + i];
  }
  for (long double& rate : rates) rate /= mean;
  return rates;
}

// exp(rates * distance), as a power of a short series.
Matrix Transitions(Matrix rates, size_t n, long double distance) {
  int squarings = 0;
  for (; -std::ranges::min(rates) * distance > 0.5; ++squarings) distance /= 2;
  for (long double& rate : rates) rate *= distance;
  Matrix term(n * n);
  for (size_t i = 0; i < n; ++i) term[i * n + i] = 1;
  Matrix sum = term;
  for (int order = 1; order <= 24; ++order) {
    term = Multiply(rates, term, n);
    for (size_t i = 0; i < n * n; ++i) sum[i] += term[i] /= order;
  }
  for (int i = 0; i < squarings; ++i) sum = Multiply(sum, sum, n);
  return sum;
}

}  // namespace

Likelihood::Likelihood(std::span<const Sequence> sequences, const likelihood::ModelSpec& model,
                       Tree tree)
    : sequences_(sequences),
      alphabet_(model.components[0].family->alphabet),
      tree_(std::move(tree)) {
  const std::vector<likelihood::RateCategory> categories = model.Categories();
  std::vector<Matrix> rates;
  long double mean_rate = 0;
  for (size_t i = 0; i < model.components.size(); ++i) {
    for (size_t j = 0; j < categories.size(); ++j) {
      if (model.pairs_categories && i != j) continue;
      const long double rate = categories[j].rate * model.component_rates.numbers[i];
      const long double weight =
          categories[j].weight * (model.pairs_categories ? 1 : model.component_weights.numbers[i]);
      const double invariant = model.InvariantShare();
      mean_rate += rate * weight;
      classes_.push_back({rate, weight, model.components[i].StateFrequencies()});
      classes_.push_back({0, weight * invariant / (1 - invariant), classes_.back().frequencies});
      rates.resize(classes_.size(), ScaledRates(model.components[i]));
    }
  }
  for (size_t i = 0; i < classes_.size(); ++i) {
    classes_[i].rate /= mean_rate;
    if (classes_[i].weight == 0) continue;
    for (const Tree::Node& node : tree_.nodes) {
      classes_[i].transitions.push_back(
          Transitions(rates[i], alphabet_.size(), node.length * classes_[i].rate));
    }
  }
  std::erase_if(classes_, [](const SiteClass& site_class) { return site_class.weight == 0; });

  for (size_t state = 0; model.omits_constant_sites && state < alphabet_.size(); ++state) {
    std::vector<StateSet> constant;
    constant.reserve(tree_.nodes.size());
    for (const Tree::Node& node : tree_.nodes) {
      constant.push_back(node.child_count > 0 ? alphabet_.all() : StateSet{1} << state);
    }
    chance_of_observing_ -= Mixed(constant);
  }
}

std::vector<StateSet> Likelihood::AllowedAt(size_t site) const {
  std::vector<StateSet> allowed(tree_.nodes.size(), alphabet_.all());
  for (size_t index = 0; index < allowed.size(); ++index) {
    if (tree_.nodes[index].child_count > 0) continue;
    const std::string& row = sequences_[tree_.nodes[index].taxon].characters;
    if (alphabet_.columns_per_site() == 1) {
      allowed[index] = alphabet_.StatesOf(row[site]);
    } else if (const auto codon = std::ranges::find(alphabet_.names(), row.substr(3 * site, 3));
               codon != alphabet_.names().end()) {
      allowed[index] = StateSet{1} << (codon - alphabet_.names().begin());
    }
  }
  return allowed;
}

long double Likelihood::InClass(const SiteClass& site_class,
                                std::span<const StateSet> allowed) const {
  const size_t n = alphabet_.size();
  std::vector<Vector> finished;  // Subtrees as seen from the top of their branches.
  Vector below(n);
  for (size_t index = 0; index < tree_.nodes.size(); ++index) {
    for (size_t i = 0; i < n; ++i) below[i] = allowed[index] >> i & 1;
    for (size_t child = 0; child < tree_.nodes[index].child_count; ++child) {
      for (size_t i = 0; i < n; ++i) below[i] *= finished.back()[i];
      finished.pop_back();
    }
    Vector& above = finished.emplace_back(n);
    for (size_t j = 0; j < n; ++j) {
      if (below[j] == 0) continue;
      for (size_t i = 0; i < n; ++i)
        above[i] += site_class.transitions[index][i * n + j] * below[j];
    }
  }
  long double sum = 0;
  for (size_t i = 0; i < n; ++i) sum += site_class.frequencies[i] * below[i];
  return site_class.weight * sum;
}

long double Likelihood::Mixed(std::span<const StateSet> allowed) const {
  long double sum = 0;
  for (const SiteClass& site_class : classes_) sum += InClass(site_class, allowed);
  return sum;
}

long double Likelihood::LogLikelihood(size_t site) const {
  return std::log(Mixed(AllowedAt(site)) / chance_of_observing_);
}

double Likelihood::Rate(size_t site) const {
  const std::vector<StateSet> allowed = AllowedAt(site);
  long double sum = 0;
  for (const SiteClass& site_class : classes_)
    sum += site_class.rate * InClass(site_class, allowed);
  return sum == 0 ? 0 : sum / Mixed(allowed);
}

double Likelihood::Marginal(size_t site, size_t node, size_t state) const {
  std::vector<StateSet> allowed = AllowedAt(site);
  const long double whole = Mixed(allowed);
  allowed[node] = StateSet{1} << state;
  return whole == 0 ? 0 : Mixed(allowed) / whole;
}

std::vector<Sequence> RandomSequences(size_t taxa, size_t sites,
                                      std::span<const std::string> spellings,
                                      std::mt19937& random) {
  std::vector<Sequence> sequences(taxa);
  for (size_t taxon = 0; taxon < taxa; ++taxon) {
    sequences[taxon].name = "t" + std::to_string(taxon);
    for (size_t site = 0; site < sites; ++site) {
      sequences[taxon].characters += spellings[random() % spellings.size()];
    }
  }
  return sequences;
}

std::vector<Sequence> RandomSequences(size_t taxa, size_t sites, std::string_view characters,
                                      std::mt19937& random) {
  std::vector<std::string> spellings;
  for (const char character : characters) spellings.emplace_back(1, character);
  return RandomSequences(taxa, sites, spellings, random);
}

Tree RandomTree(size_t taxa, size_t max_children, std::mt19937& random) {
  const auto length = [&] { return static_cast<double>(random() % 1000 + 1) / 3000; };
  std::vector<Tree> forest(taxa);
  for (uint32_t taxon = 0; taxon < taxa; ++taxon) {
    forest[taxon].nodes = {{.taxon = taxon, .length = length()}};
  }
  while (forest.size() > 1) {
    const uint32_t children = std::min<size_t>(forest.size(), 2 + random() % (max_children - 1));
    Tree joined;
    for (uint32_t child = 0; child < children; ++child) {
      std::swap(forest[random() % forest.size()], forest.back());
      joined.nodes.insert(joined.nodes.end(), forest.back().nodes.begin(),
                          forest.back().nodes.end());
      forest.pop_back();
    }
    joined.nodes.push_back({.child_count = children, .length = length()});
    forest.push_back(std::move(joined));
  }
  return forest.front();
}

}  // namespace quern::reference
