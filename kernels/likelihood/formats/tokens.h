#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/scanner.h"

// The lexical rules that Newick and NEXUS share.
namespace quern::likelihood {

// Skips one [comment], which may nest.
absl::Status SkipComment(Scanner& in);

// Skips white space and comments.
absl::Status SkipFiller(Scanner& in);

// A quoted name, or the characters up to white space, a comment or one of `punctuation`, which may
// be none.
absl::StatusOr<std::string> TakeName(Scanner& in, std::string_view punctuation);

}  // namespace quern::likelihood
