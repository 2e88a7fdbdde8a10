// Reads and writes whole files. "-" is the standard stream.
//
// A program never overwrites a file that it has read, under whatever name: a link to it, or a
// standard stream that is redirected to it, is the same file.

#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace quern {

// Refuses a file that is also standard output.
absl::StatusOr<std::string> ReadFile(const std::string& path);
// A regular file is replaced in one step, so a failure leaves what was there.
absl::Status WriteFile(const std::string& path, std::string_view bytes);

// The error that WriteFile would give for a file that has been read, for use before long work.
absl::Status CheckNotAnInput(const std::string& path);
// For an output that holds all that the file at `path` did, and so may replace it.
void AllowOverwriting(const std::string& path);

}  // namespace quern
