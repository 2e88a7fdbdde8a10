#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/text.h"

namespace quern::likelihood {

// DecodeLines for formats with [comments], in which even a zero byte may stand. It becomes a byte
// that is no UTF-8, so it is still refused anywhere else.
inline absl::StatusOr<std::string> DecodeCommentedText(std::string_view subject,
                                                       std::string_view bytes) {
  constexpr size_t kWidestCharacter = 4;  // UTF-16 and UTF-32 have a zero within their first.
  const size_t zero = bytes.find('\0');
  if (zero == std::string_view::npos || zero < kWidestCharacter || zero < bytes.find('[')) {
    return DecodeLines(subject, bytes);
  }
  std::string replaced(bytes);
  std::ranges::replace(replaced, '\0', '\xFF');
  return DecodeLines(subject, replaced);
}

}  // namespace quern::likelihood
