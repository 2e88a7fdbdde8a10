#pragma once

#include <cstdint>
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
};

// The names of an alignment's rows, and how trees refer to them.
class Taxa {
 public:
  static absl::StatusOr<Taxa> Create(std::vector<std::string> names);

  size_t size() const { return names_.size(); }
  const std::string& name(size_t taxon) const { return names_[taxon]; }

  // The taxon with this name. Failing that, the only one whose name has spaces where this has
  // underscores, or the reverse, or whose first word this is, as in a FASTA line with a
  // description.
  absl::StatusOr<uint32_t> Find(std::string_view name) const;

 private:
  static constexpr uint32_t kAmbiguous = UINT32_MAX;

  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, uint32_t> by_name_;
  absl::flat_hash_map<std::string, uint32_t> by_alias_;
};

}  // namespace quern::likelihood
