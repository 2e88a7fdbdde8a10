#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/archive.h"
#include "kernels/likelihood/scheme.h"
#include "kernels/likelihood/tree.h"

namespace quern::likelihood {

struct Result;

struct Request {
  static constexpr size_t kMaxValues = size_t{1} << 24;

  // Values besides the totals.
  struct Details {
    bool sites = false;
    bool gradient = false;
    bool ancestors = false;
    bool site_rates = false;

    bool any_by_site() const { return sites || ancestors || site_rates; }
  };

  std::shared_ptr<const Scheme> scheme;
  std::vector<Tree> trees;  // At least one, each with all the alignment's taxa.
  bool fits_lengths = false;
  Details details;

  // More than 1 where each partition brings its own lengths.
  size_t trees_per_result() const {
    return scheme->linkage == Linkage::kSeparate && !fits_lengths ? scheme->partitions.size() : 1;
  }
  size_t result_count() const { return trees.size() / trees_per_result(); }
  // Rates that are fitted again take the tree's scale with them, and leave its proportions.
  bool fits_scale() const { return scheme->has_starting_rates && !fits_lengths; }
  bool fits_anything() const { return fits_lengths || scheme->has_free_parameters(); }

  // How many numbers of details the results hold.
  double value_count() const;
  absl::Status Check() const;
  // Whether a saved result has the right shape. Another release may have read the files otherwise.
  bool Suits(const Result& result) const;
};

// Likelihoods are natural logarithms: -infinity for what is impossible, and never NaN.
struct PartitionResult {
  double log_likelihood = 0;
  double rate = 1;
  std::vector<double> coordinates;  // Of its fitted model.
  // Newick, if lengths were fitted or ancestors wanted. Only the first partition has it, unless the
  // linkage is separate.
  std::string tree;

  std::vector<double> gradient;
  std::vector<double> sites;
  std::vector<double> site_rates;
  std::vector<double> ancestors;  // [site][inner node][state]
};

struct Result {
  static constexpr size_t kMaxImpossibleColumns = 100;

  double log_likelihood = 0;
  std::vector<PartitionResult> partitions;
  std::vector<uint32_t> impossible_columns;  // From 0.
  uint32_t evaluation_count = 0;             // Of the longest search.
  bool converged = true;

  void Save(ArchiveWriter& archive) const;
  static Result Load(ArchiveReader& archive);
};

}  // namespace quern::likelihood
