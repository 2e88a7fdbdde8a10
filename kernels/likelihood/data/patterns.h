#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/resident_data.h"
#include "kernels/likelihood/data/alphabet.h"
#include "kernels/likelihood/formats/columns.h"

namespace quern::likelihood {

class Alignment;

// The distinct sites of some groups of columns under one alphabet, as kernels read them. Each group
// is padded to whole tiles with patterns of weight 0.
struct Patterns {
  struct Group {
    size_t first_pattern = 0;
    size_t pattern_count = 0;
    std::vector<uint32_t> column_of_site;   // Its first, in ascending order.
    std::vector<uint32_t> pattern_of_site;  // From first_pattern.
    std::vector<double> weight_of_site;     // Empty if each counts once.
    double weight = 0;                      // Of all sites.
    std::vector<double> frequencies;        // Of each state, as counted.
    double constant_share = 0;              // Of the sites where just one state suits every taxon.

    size_t site_count() const { return column_of_site.size(); }
    double WeightOf(size_t site) const { return weight_of_site.empty() ? 1 : weight_of_site[site]; }
    size_t tile_count() const;
  };

  // `weights` are for each of the alignment's columns, or none.
  static absl::StatusOr<std::shared_ptr<const Patterns>> Find(const Alignment& alignment,
                                                              const Alphabet& alphabet,
                                                              std::span<const Columns> groups,
                                                              std::span<const double> weights);

  Alphabet alphabet;
  std::vector<StateSet> states_of_code;  // The single states come first, in order.
  std::vector<Group> groups;
  Group constants;  // For each state, the pattern in which all taxa have it.
  size_t padded_count;

  ResidentData code_states;    // A copy of `states_of_code`.
  ResidentData codes;          // u8 [taxon][pattern]
  ResidentData weights;        // double [pattern]: that of the sites that have it.
  ResidentData common_states;  // StateSet [pattern]: those that every taxon allows.
};

}  // namespace quern::likelihood
