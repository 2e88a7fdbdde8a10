#pragma once

// A phylogenetic tree with branch lengths, and the names of the taxa at its tips.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

namespace quern::likelihood {

struct Tree {
  struct Node {
    uint32_t child_count = 0;
    uint32_t taxon = 0;  // For a tip.
    double length = 0;   // Of the branch above, in expected changes per site.
  };

  // In post-order: each node directly follows the subtrees of its children, and the root is last.
  std::vector<Node> nodes;

  // Each node but the root has the branch of the same index above it.
  size_t branch_count() const { return nodes.size() - 1; }

  // Prunes the tips whose taxon is `count` or more, and merges the branches at each node that is
  // left with one child. At least two tips must remain.
  void KeepTaxaBelow(uint32_t count);
};

// The names of an alignment's rows, and how trees refer to them.
class Taxa {
 public:
  // `deleted` are indices into `names`, in ascending order. Those taxa are numbered after all
  // others, from size() on, so that a tree may still name them.
  static absl::StatusOr<Taxa> Create(std::vector<std::string> names,
                                     std::span<const uint32_t> deleted = {});

  size_t size() const { return size_; }
  const std::string& name(size_t taxon) const { return listed_[places_[taxon]]; }

  // All names in the order of their file, and where a taxon stands among them.
  const std::vector<std::string>& listed() const { return listed_; }
  uint32_t PlaceOf(size_t taxon) const { return places_[taxon]; }

  // The taxon with this name. Failing that, the only one whose name has spaces where this has
  // underscores, or the reverse, or whose first word this is, as in a FASTA line with a
  // description. Failing that, the only one whose name IQ-TREE rewrites to this, as a:1 to a_1.
  absl::StatusOr<uint32_t> Find(std::string_view name) const;

 private:
  using Index = absl::flat_hash_map<std::string, uint32_t>;

  static constexpr uint32_t kAmbiguous = UINT32_MAX;

  std::vector<std::string> listed_;
  std::vector<uint32_t> places_;
  size_t size_ = 0;
  Index by_name_;
  Index by_alias_;
  Index by_rewriting_;
};

}  // namespace quern::likelihood
