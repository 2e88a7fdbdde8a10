#include "tests/reference/likelihood.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace quern::reference {

using likelihood::Sequence;
using likelihood::StateSet;
using likelihood::Tree;

Likelihood::Likelihood(std::span<const Sequence> sequences, const likelihood::ModelSpec& model,
                       Tree tree)
    : sequences_(sequences),
      alphabet_(model.components[0].family->alphabet),
      tree_(std::move(tree)) {
  const std::vector<RateCategory> categories = CategoriesOf(model);
  const std::vector<double>& share = model.invariant_share.numbers;
  const long double invariant = share.empty() ? 0 : share[0];
  std::vector<Matrix> rates;  // For each class.
  long double mean_rate = 0;
  for (size_t i = 0; i < model.components.size(); ++i) {
    const MarkovProcess process = ProcessOf(model.components[i]);
    for (size_t j = 0; j < categories.size(); ++j) {
      if (model.pairs_categories && i != j) continue;
      const long double rate = categories[j].rate * model.component_rates.numbers[i];
      const long double weight =
          categories[j].weight * (model.pairs_categories ? 1 : model.component_weights.numbers[i]);
      mean_rate += rate * weight * (1 - invariant);
      classes_.push_back({rate, weight * (1 - invariant), process.frequencies});
      classes_.push_back({0, weight * invariant, process.frequencies});
      rates.resize(classes_.size(), process.rates);
    }
  }
  for (size_t i = 0; i < classes_.size(); ++i) {
    classes_[i].rate /= mean_rate;
    if (classes_[i].weight == 0) continue;
    for (const Tree::Node& node : tree_.nodes) {
      classes_[i].transitions.push_back(
          TransitionProbabilities(rates[i], node.length * classes_[i].rate));
    }
  }
  std::erase_if(classes_, [](const SiteClass& site_class) { return site_class.weight == 0; });

  for (size_t state = 0; model.omits_constant_sites && state < alphabet_.size(); ++state) {
    std::vector<StateSet> constant;
    constant.reserve(tree_.nodes.size());
    for (const Tree::Node& node : tree_.nodes) {
      constant.push_back(node.child_count > 0 ? alphabet_.all() : StateSet{1} << state);
    }
    variable_probability_ -= LikelihoodOf(constant);
  }
}

std::vector<StateSet> Likelihood::AllowedAt(size_t site) const {
  std::vector<StateSet> allowed(tree_.nodes.size(), alphabet_.all());
  for (size_t index = 0; index < allowed.size(); ++index) {
    if (tree_.nodes[index].child_count > 0) continue;
    const std::string& row = sequences_[tree_.nodes[index].taxon].characters;
    if (alphabet_.columns_per_site() == 1) {
      allowed[index] = StatesOf(row[site], alphabet_);
    } else if (const auto codon = std::ranges::find(alphabet_.names(), row.substr(3 * site, 3));
               codon != alphabet_.names().end()) {
      allowed[index] = StateSet{1} << (codon - alphabet_.names().begin());
    }
  }
  return allowed;
}

long double Likelihood::LikelihoodInClass(const SiteClass& site_class,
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
      for (size_t i = 0; i < n; ++i) above[i] += site_class.transitions[index][i][j] * below[j];
    }
  }
  long double sum = 0;
  for (size_t i = 0; i < n; ++i) sum += site_class.frequencies[i] * below[i];
  return site_class.weight * sum;
}

long double Likelihood::LikelihoodOf(std::span<const StateSet> allowed) const {
  long double sum = 0;
  for (const SiteClass& site_class : classes_) sum += LikelihoodInClass(site_class, allowed);
  return sum;
}

long double Likelihood::LogLikelihood(size_t site) const {
  return std::log(LikelihoodOf(AllowedAt(site)) / variable_probability_);
}

double Likelihood::Rate(size_t site) const {
  const std::vector<StateSet> allowed = AllowedAt(site);
  long double sum = 0;
  for (const SiteClass& site_class : classes_)
    sum += site_class.rate * LikelihoodInClass(site_class, allowed);
  return sum == 0 ? 0 : sum / LikelihoodOf(allowed);
}

double Likelihood::Marginal(size_t site, size_t node, size_t state) const {
  std::vector<StateSet> allowed = AllowedAt(site);
  const long double whole = LikelihoodOf(allowed);
  allowed[node] = StateSet{1} << state;
  return whole == 0 ? 0 : LikelihoodOf(allowed) / whole;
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
