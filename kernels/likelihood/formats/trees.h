#pragma once

// Reads and writes files of trees.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/likelihood/tree.h"

namespace quern::likelihood {

// Reads Newick trees, optionally after PAML's header, or the TREES blocks of a NEXUS file. There is
// at least one, and each must hold every one of `taxa` once. Giving a `default_length` means that
// lengths are only starting values, so they may be missing or negative.
absl::StatusOr<std::vector<Tree>> ReadTrees(std::string_view file, const Taxa& taxa,
                                            std::optional<double> default_length = std::nullopt,
                                            std::vector<std::string>* warnings = nullptr);

// Lengths are written so that they read back exactly.
std::string WriteNewick(const Tree& tree, const Taxa& taxa, bool names_inner_nodes = false);

// Inner nodes count from 0, in post-order.
std::string InnerNodeName(size_t index);

}  // namespace quern::likelihood
