#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "kernels/likelihood/fit/minimiser.h"
#include "kernels/likelihood/machine/evaluation.h"
#include "kernels/likelihood/scheme.h"

namespace quern::likelihood {

// The search for the greatest likelihood of some partitions on one tree. Branch lengths, partition
// rates and model parameters all move together. The first two have exact derivatives, and the last
// have differences between neighbouring models, which are asked for in the same round.
class Fit {
 public:
  struct Freedom {
    bool lengths;
    bool rates;
    bool scale =
        false;  // One factor on all lengths; only with the rates, and not with the lengths.
  };

  // The partitions outlive it.
  Fit(std::span<const Partition> partitions, Tree tree, Freedom freedom);

  bool done() const { return minimiser_.done(); }
  const Minimiser& minimiser() const { return minimiser_; }

  // Appends questions, which point into this object.
  absl::Status Ask(std::vector<Question>& questions) const;
  // Takes their answers from the front.
  void Hear(std::span<Answer>& answers);

  // At the point to evaluate next, or once done() at the best.
  const Tree& tree() const { return tree_; }
  double rate(size_t partition) const { return rates_[partition]; }
  std::span<const double> coordinates(size_t partition) const;

  void Save(ArchiveWriter& archive) const { minimiser_.Save(archive); }
  // False if what was saved is not a fit of as many values.
  bool Restore(ArchiveReader& archive);

 private:
  Minimiser Begin();
  // Brings the tree and the rates to the minimiser's point.
  void Move();
  void AddLengths(const Answer& answer, Minimiser::Sample& sample) const;

  std::span<const Partition> partitions_;
  Tree tree_;
  Freedom freedom_;
  double site_count_ = 0;
  std::vector<double> unscaled_lengths_;  // If the scale is free.
  std::vector<double> rates_;
  // The coordinates are the lengths, then the rates, and then those of each model.
  size_t first_rate_ = 0;
  std::vector<size_t> first_of_model_;
  Minimiser minimiser_;
};

}  // namespace quern::likelihood
