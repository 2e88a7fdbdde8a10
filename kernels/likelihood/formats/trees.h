#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/likelihood/tree.h"

namespace quern::likelihood {

// Reads Newick trees, or those in the TREES blocks of a NEXUS file. There is at least one. Each
// must hold every one of `taxa` once and give every branch a length.
absl::StatusOr<std::vector<Tree>> ReadTrees(std::string_view file, const Taxa& taxa);

}  // namespace quern::likelihood
