// Recognises and decompresses gzip files.

#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace quern {

inline bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

// Passes what a gzip file holds to `take`, piece by piece, and stops at its first error. The file
// may be several joined end to end, as bgzip writes them. `subject` names it in errors.
absl::Status Gunzip(std::string_view subject, std::string_view bytes,
                    absl::FunctionRef<absl::Status(std::string_view piece)> take);

}  // namespace quern
