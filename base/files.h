#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

// Whole files. For both, "-" is the standard stream.
namespace quern {

absl::StatusOr<std::string> ReadFile(const std::string& path);
// A regular file is replaced in one step, so a failure leaves what was there.
absl::Status WriteFile(const std::string& path, std::string_view bytes);

}  // namespace quern
