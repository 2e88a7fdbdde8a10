#include "tests/reference/likelihood.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

namespace quern::reference {
namespace {

using likelihood::Model;
using likelihood::Sequence;
using likelihood::StatesOf;
using likelihood::Tree;

using Vector = std::array<long double, 4>;
using Matrix = std::array<Vector, 4>;

Matrix Multiply(const Matrix& a, const Matrix& b) {
  Matrix product = {};
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      for (int k = 0; k < 4; ++k) product[i][j] += a[i][k] * b[k][j];
    }
  }
  return product;
}

// exp(Q * distance), as the 1,024th power of a short series.
Matrix Transitions(const Model& model, long double distance) {
  constexpr int kSquarings = 10;
  const long double step = distance / model.UnscaledRate() / (1 << kSquarings);
  Matrix rates = {};
  Matrix term = {};
  for (int i = 0; i < 4; ++i) {
    term[i][i] = 1;
    for (int j = 0; j < 4; ++j) {
      const long double rate = model.Exchangeability(i, j) * model.frequencies[j] * step;
      rates[i][j] += rate;
      rates[i][i] -= rate;
    }
  }
  Matrix sum = term;
  for (int order = 1; order <= 20; ++order) {
    term = Multiply(term, rates);
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < 4; ++j) sum[i][j] += term[i][j] /= order;
    }
  }
  for (int i = 0; i < kSquarings; ++i) sum = Multiply(sum, sum);
  return sum;
}

long double SiteLikelihood(std::span<const Sequence> sequences, const Model& model,
                           const Tree& tree, std::span<const Matrix> transitions, size_t site) {
  std::vector<Vector> finished;  // Subtrees as seen from the top of their branches.
  Vector below = {};
  for (size_t index = 0; index < tree.nodes.size(); ++index) {
    const Tree::Node& node = tree.nodes[index];
    for (int i = 0; i < 4; ++i) {
      below[i] =
          node.child_count > 0 || (StatesOf(sequences[node.taxon].characters[site]) >> i & 1);
    }
    for (size_t child = 0; child < node.child_count; ++child) {
      for (int i = 0; i < 4; ++i) below[i] *= finished.back()[i];
      finished.pop_back();
    }
    Vector& above = finished.emplace_back();
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < 4; ++j) above[i] += transitions[index][i][j] * below[j];
    }
  }
  long double sum = 0;
  for (int i = 0; i < 4; ++i) sum += model.frequencies[i] * below[i];
  return sum;
}

}  // namespace

std::vector<double> SiteLogLikelihoods(std::span<const Sequence> sequences, const Model& model,
                                       const Tree& tree, size_t sites) {
  std::vector<likelihood::RateCategory> categories = model.categories;
  categories.push_back({.rate = 0, .weight = model.invariant_share});
  std::vector<long double> mixture(sites);
  for (const auto [rate, weight] : categories) {
    std::vector<Matrix> transitions;
    transitions.reserve(tree.nodes.size());
    for (const Tree::Node& node : tree.nodes) {
      transitions.push_back(Transitions(model, static_cast<long double>(node.length) * rate));
    }
    for (size_t site = 0; site < sites; ++site) {
      mixture[site] += weight * SiteLikelihood(sequences, model, tree, transitions, site);
    }
  }
  std::vector<double> logarithms(sites);
  std::ranges::transform(mixture, logarithms.begin(), [](long double x) { return std::log(x); });
  return logarithms;
}

std::vector<Sequence> RandomSequences(size_t taxa, size_t sites, std::string_view alphabet,
                                      std::mt19937& random) {
  std::vector<Sequence> sequences(taxa);
  for (size_t taxon = 0; taxon < taxa; ++taxon) {
    sequences[taxon] = {"t" + std::to_string(taxon), std::string(sites, ' ')};
    for (char& c : sequences[taxon].characters) c = alphabet[random() % alphabet.size()];
  }
  return sequences;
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
