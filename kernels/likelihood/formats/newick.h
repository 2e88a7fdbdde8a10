#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "base/scanner.h"
#include "kernels/likelihood/tree.h"

namespace quern::likelihood {

// Reads the Newick trees of one file. Comments and the labels of inner nodes are ignored. Nesting
// has no limit.
class NewickReader {
 public:
  // In all the trees together.
  static constexpr size_t kMaxNodes = 50'000'000;

  // The taxa that labels stand for. Any other label is a taxon's name.
  using Translation = absl::flat_hash_map<std::string, uint32_t>;

  NewickReader(Scanner& in, const Taxa& taxa, std::optional<double> default_length)
      : in_(in), taxa_(taxa), default_length_(default_length) {}

  // From its "(" to its ";".
  absl::StatusOr<Tree> ReadTree(const Translation& translation = {});

 private:
  absl::Status ReadDownToTip(Tree& tree, const Translation& translation);
  // Finishes the node just read, and each parent that it is the last child of.
  absl::Status ReadUpToSibling(Tree& tree);
  absl::Status ReadLength(Tree::Node& node);
  absl::Status CountNode();

  Scanner& in_;
  const Taxa& taxa_;
  const std::optional<double> default_length_;
  std::vector<bool> seen_;
  std::vector<uint32_t> open_;  // For each open parenthesis, its children so far.
  size_t node_count_ = 0;
};

}  // namespace quern::likelihood
