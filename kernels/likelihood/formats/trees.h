#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/likelihood/tree.h"

namespace quern::likelihood {

// Reads Newick trees, which PAML's header may precede, or those in the TREES blocks of a NEXUS
// file. There is at least one. Each must hold every one of `taxa` once. A `default_length` says
// that lengths only start a fit, so they may be missing or negative.
absl::StatusOr<std::vector<Tree>> ReadTrees(std::string_view file, const Taxa& taxa,
                                            std::optional<double> default_length = std::nullopt,
                                            std::vector<std::string>* warnings = nullptr);

// Lengths read back exactly.
std::string WriteNewick(const Tree& tree, const Taxa& taxa, bool names_inner_nodes = false);

// Inner nodes count from 0, in post-order.
std::string InnerNodeName(size_t index);

}  // namespace quern::likelihood
