#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/likelihood/tree.h"

namespace quern::likelihood {

// Reads Newick trees, or those in the TREES blocks of a NEXUS file. There is at least one. Each
// must hold every one of `taxa` once. Without a `default_length`, it must give every branch one.
absl::StatusOr<std::vector<Tree>> ReadTrees(std::string_view file, const Taxa& taxa,
                                            std::optional<double> default_length = std::nullopt);

// Lengths read back exactly.
std::string WriteNewick(const Tree& tree, const Taxa& taxa, bool names_inner_nodes = false);

// Inner nodes count from 0, in post-order.
std::string InnerNodeName(size_t index);

}  // namespace quern::likelihood
