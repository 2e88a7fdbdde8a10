#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/likelihood/model/family.h"

namespace quern::likelihood {

// Numbers that are given or fitted together.
struct Values {
  std::vector<double> numbers;
  bool is_free = false;
};

// A rate matrix of a model.
struct Component {
  std::shared_ptr<const Family> family;
  Values parameters;
  // Of the states; or for codons of the bases, at all positions (4) or at each (12). None for the
  // stationary frequencies of a process that is not reversible.
  Values frequencies;
  // Of the bases, for Muse and Gaut's model with a frequency for each codon.
  std::vector<double> mutation_bias;

  // At the root.
  std::vector<double> StateFrequencies() const;
  // As [from][to], with 0 on the diagonal, and not scaled.
  std::vector<double> Rates() const;
};

struct RateCategory {
  double rate;
  double weight;
};

// Where a fit may search for one number, after it has been mapped onto the whole line.
struct Coordinate {
  double value;
  double lowest;
  double highest;
};

// A model as its string describes it. Free values hold the start of a fit, or its result.
struct ModelSpec {
  std::vector<Component> components;
  // One for each component. The weights sum to 1; of rates, only the ratios matter.
  Values component_weights;
  Values component_rates;

  // Rates among sites follow a gamma distribution if it has a shape, or else are listed.
  size_t category_count = 1;
  Values gamma_shape;
  bool has_gamma_medians = false;
  Values category_weights;
  Values category_rates;
  // Whether each component goes with one category, instead of with all.
  bool pairs_categories = false;

  Values invariant_share;  // Empty for none.
  bool omits_constant_sites = false;

  // RAxML-NG's +B, which is the partition's rate rather than a part of its model. Empty for none.
  Values length_scaler;
  std::string character_map;  // Its +M, as written.

  // The weights and the invariant share sum to 1, and the mean rate of all sites is 1.
  std::vector<RateCategory> Categories() const;
  double InvariantShare() const {
    return invariant_share.numbers.empty() ? 0 : invariant_share.numbers[0];
  }

  // One for each free number.
  std::vector<Coordinate> Coordinates() const;
  ModelSpec At(std::span<const double> coordinates) const;

  // A string that gives every value.
  std::string Describe() const;
};

}  // namespace quern::likelihood
