#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/likelihood/model/spec.h"

// Models in IQ-TREE's spelling, such as "HKY{4.2}+F+I+G4{0.5}". What has no value is free.
namespace quern::likelihood {

inline constexpr size_t kMaxCategories = 32;
inline constexpr size_t kMaxSiteClasses = 256;  // Components times categories.

struct DataNeeded {
  DataKind kind;
  size_t states = 0;  // If a user's matrix decides that.
};

absl::StatusOr<DataNeeded> DataNeededBy(std::string_view model, const Matrices& matrices);

// `counted` are the frequencies of the alphabet's states in the data.
absl::StatusOr<ModelSpec> ParseModel(std::string_view model, const Alphabet& alphabet,
                                     std::span<const double> counted,
                                     const Matrices& matrices = {});

}  // namespace quern::likelihood
