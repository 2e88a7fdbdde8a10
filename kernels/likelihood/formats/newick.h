#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/likelihood/tree.h"

namespace quern::likelihood {

// In all the trees of one call.
inline constexpr size_t kMaxTreeNodes = 50'000'000;

// Reads one or more trees, each of which must hold every one of `taxa` once and give every branch a
// length. Comments and the labels of inner nodes are ignored. Nesting has no limit.
absl::StatusOr<std::vector<Tree>> ReadNewick(std::string_view file, const Taxa& taxa);

}  // namespace quern::likelihood
