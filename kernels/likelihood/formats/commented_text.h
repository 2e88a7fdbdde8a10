#pragma once

// Decodes the text of NEXUS and Newick files, whose [comments] may hold any bytes.

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/text.h"

namespace quern::likelihood {

// Like DecodeLines, but allows zero bytes in comments. It replaces them with a byte that is not
// valid UTF-8, so they are still refused anywhere else.
inline absl::StatusOr<std::string> DecodeCommentedText(std::string_view subject,
                                                       std::string_view bytes) {
  constexpr size_t kWidestCharacter = 4;  // An earlier zero byte means UTF-16 or UTF-32.
  const size_t zero = bytes.find('\0');
  if (zero == std::string_view::npos || zero < kWidestCharacter || zero < bytes.find('[')) {
    return DecodeLines(subject, bytes);
  }
  std::string replaced(bytes);
  std::ranges::replace(replaced, '\0', '\xFF');
  return DecodeLines(subject, replaced);
}

}  // namespace quern::likelihood
