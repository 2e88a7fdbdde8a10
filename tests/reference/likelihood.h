#pragma once

// Computes phylogenetic likelihoods the slow and obvious way, and makes random inputs for them.

#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/likelihood/formats/sequences.h"
#include "kernels/likelihood/model/spec.h"
#include "kernels/likelihood/tree.h"
#include "tests/reference/substitution_model.h"

namespace quern::reference {

// Felsenstein's pruning, one site at a time. It shares only its inputs with the engines: the parsed
// model, sequences and tree. Everything is in long double, whose range of 10^-4931 needs no
// rescaling for trees of a few thousand taxa.
class Likelihood {
 public:
  // The sequences must outlive it.
  Likelihood(std::span<const likelihood::Sequence> sequences, const likelihood::ModelSpec& model,
             likelihood::Tree tree);

  long double LogLikelihood(size_t site) const;
  // The posterior mean of the site's rate.
  double Rate(size_t site) const;
  // The posterior probability that the node has the state.
  double Marginal(size_t site, size_t node, size_t state) const;

 private:
  // One rate with one rate matrix. A site belongs to it with probability `weight`.
  struct SiteClass {
    long double rate;
    long double weight;
    Vector frequencies;
    std::vector<Matrix> transitions;  // For the branch above each node.
  };

  // What each node may be: its characters for a tip, and otherwise anything.
  std::vector<likelihood::StateSet> AllowedAt(size_t site) const;
  long double LikelihoodInClass(const SiteClass& site_class,
                                std::span<const likelihood::StateSet> allowed) const;
  long double LikelihoodOf(std::span<const likelihood::StateSet> allowed) const;

  std::span<const likelihood::Sequence> sequences_;
  likelihood::Alphabet alphabet_;
  likelihood::Tree tree_;
  std::vector<SiteClass> classes_;
  // That a site is not constant, if the model omits those that are.
  long double variable_probability_ = 1;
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
