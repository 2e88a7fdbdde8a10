#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/likelihood/model/outline.h"
#include "kernels/likelihood/model/spec.h"

// Models in IQ-TREE's or RAxML-NG's spelling, such as "HKY{4.2}+F+I+G4{0.5}". What has no value is
// free.
namespace quern::likelihood {

inline constexpr size_t kMaxCategories = 32;
inline constexpr size_t kMaxSiteClasses = 256;  // Components times categories.

// `counted` are the frequencies of the alphabet's states in the data, and `constant_share` is that
// of its sites that do not vary.
absl::StatusOr<ModelSpec> ParseModel(std::string_view model, const Alphabet& alphabet,
                                     std::span<const double> counted, const Matrices& matrices = {},
                                     double constant_share = 0);

}  // namespace quern::likelihood
