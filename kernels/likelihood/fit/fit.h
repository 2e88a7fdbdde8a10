#pragma once

// Maximum-likelihood optimisation of branch lengths, partition rates and model parameters on a
// fixed tree.

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "kernels/likelihood/fit/minimiser.h"
#include "kernels/likelihood/machine/evaluation.h"
#include "kernels/likelihood/scheme.h"

namespace quern::likelihood {

// Optimises all free values of some partitions together. Lengths and rates have exact derivatives.
// Model parameters use central differences, whose extra likelihoods are evaluated in the same
// round.
//
// It computes no likelihood itself: the caller alternates AppendQueries and ConsumeResults until
// done(), and so can evaluate many fits in one launch.
class Fit {
 public:
  // What to optimise besides the models' free parameters.
  struct FreeValues {
    bool lengths;
    bool rates;
    bool scale = false;  // One factor on all lengths. Requires `rates`, and excludes `lengths`.
  };

  // The partitions must outlive it.
  Fit(std::span<const Partition> partitions, Tree tree, FreeValues free_values);

  bool done() const { return minimiser_.done(); }
  const Minimiser& minimiser() const { return minimiser_; }

  // Appends the likelihoods that the next step needs. They point into this object.
  absl::Status AppendQueries(std::vector<Query>& queries) const;
  // Removes their results from the front of `query_results`, and takes the step.
  void ConsumeResults(std::span<QueryResult>& query_results);

  // The values at the point to evaluate next, or once done() at the best point.
  const Tree& tree() const { return tree_; }
  double rate(size_t partition) const { return rates_[partition]; }
  std::span<const double> coordinates(size_t partition) const;

  void Save(ArchiveWriter& archive) const { minimiser_.Save(archive); }
  // Returns false if the saved fit has a different number of values.
  bool Restore(ArchiveReader& archive);

 private:
  Minimiser MakeMinimiser();
  // Sets the tree's lengths and the rates from the minimiser's point.
  void ApplyPoint();
  void AddLengthDerivatives(const QueryResult& query_result, Minimiser::Sample& sample) const;

  std::span<const Partition> partitions_;
  Tree tree_;
  FreeValues free_;
  double site_count_ = 0;
  std::vector<double> unscaled_lengths_;  // Only if the scale is free.
  std::vector<double> rates_;
  // The minimiser's coordinates are the lengths, then the rates, and then each model's parameters.
  size_t first_rate_ = 0;
  std::vector<size_t> first_of_model_;
  Minimiser minimiser_;
};

}  // namespace quern::likelihood
