#pragma once

#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/likelihood/formats/sequences.h"
#include "kernels/likelihood/model/spec.h"
#include "kernels/likelihood/tree.h"

// Likelihoods the slow and obvious way, and random inputs for them.
namespace quern::reference {

// It shares only the rate matrices and categories with the engines: transition probabilities come
// from a power series, and everything is in long double, whose range of 10^-4931 needs no rescaling
// for trees of a few thousand taxa.
class Likelihood {
 public:
  // The sequences outlive it.
  Likelihood(std::span<const likelihood::Sequence> sequences, const likelihood::ModelSpec& model,
             likelihood::Tree tree);

  long double LogLikelihood(size_t site) const;
  // The posterior mean.
  double Rate(size_t site) const;
  // The posterior probability that the node has the state.
  double Marginal(size_t site, size_t node, size_t state) const;

 private:
  using Vector = std::vector<long double>;

  struct SiteClass {
    long double rate;
    long double weight;
    std::vector<double> frequencies;
    std::vector<Vector> transitions;  // For each node, as [from][to].
  };

  // What each node may be: its characters for a tip, and otherwise anything.
  std::vector<likelihood::StateSet> AllowedAt(size_t site) const;
  long double InClass(const SiteClass& site_class,
                      std::span<const likelihood::StateSet> allowed) const;
  long double Mixed(std::span<const likelihood::StateSet> allowed) const;

  std::span<const likelihood::Sequence> sequences_;
  likelihood::Alphabet alphabet_;
  likelihood::Tree tree_;
  std::vector<SiteClass> classes_;
  long double chance_of_observing_ = 1;
};

// Taxa "t0", "t1" and so on, whose sites are drawn evenly from `spellings`.
std::vector<likelihood::Sequence> RandomSequences(size_t taxa, size_t sites,
                                                  std::span<const std::string> spellings,
                                                  std::mt19937& random);
// The same with single characters.
std::vector<likelihood::Sequence> RandomSequences(size_t taxa, size_t sites,
                                                  std::string_view characters,
                                                  std::mt19937& random);

// Joins from 2 to `max_children` random subtrees until one is left. Lengths are up to 1/3.
likelihood::Tree RandomTree(size_t taxa, size_t max_children, std::mt19937& random);

}  // namespace quern::reference
