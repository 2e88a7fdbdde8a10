#pragma once

#include <random>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/likelihood/formats/sequences.h"
#include "kernels/likelihood/model/model.h"
#include "kernels/likelihood/tree.h"

// Likelihoods the slow and obvious way, and random inputs for them.
namespace quern::reference {

// The log-likelihood of each of the first `sites` columns. It shares nothing with the engines:
// matrices come from a power series, and everything is in long double, whose range of 10^-4931
// needs no rescaling for trees of a few thousand taxa.
std::vector<double> SiteLogLikelihoods(std::span<const likelihood::Sequence> sequences,
                                       const likelihood::Model& model, const likelihood::Tree& tree,
                                       size_t sites);

// Taxa "t0", "t1" and so on, with characters drawn evenly from `alphabet`.
std::vector<likelihood::Sequence> RandomSequences(size_t taxa, size_t sites,
                                                  std::string_view alphabet, std::mt19937& random);

// Joins from 2 to `max_children` random subtrees until one is left. Lengths are up to 1/3.
likelihood::Tree RandomTree(size_t taxa, size_t max_children, std::mt19937& random);

}  // namespace quern::reference
