#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/likelihood/model/model.h"

namespace quern::likelihood {

// Reads a model in IQ-TREE's spelling, such as "HKY{4.2}+F+I{0.1}+G4{0.5}". Every parameter must
// have a value. `empirical` is what +F means without values.
absl::StatusOr<Model> ParseModel(std::string_view text, const Frequencies& empirical);

}  // namespace quern::likelihood
