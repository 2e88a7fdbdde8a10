#include "kernels/likelihood/formats/tokens.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status_macros.h"

namespace quern::likelihood {

absl::Status SkipComment(Scanner& in) {
  const size_t start = in.offset();
  size_t depth = 0;
  do {
    if (in.AtEnd()) return in.ErrorAt(start, "this comment is never closed");
    const char c = in.Take();
    if (c == '[') ++depth;
    if (c == ']') --depth;
  } while (depth > 0);
  return absl::OkStatus();
}

absl::Status SkipFiller(Scanner& in) {
  for (in.SkipWhitespace(); in.Peek() == '['; in.SkipWhitespace()) RETURN_IF_ERROR(SkipComment(in));
  return absl::OkStatus();
}

absl::StatusOr<std::string> TakeName(Scanner& in, std::string_view punctuation) {
  if (in.Peek() == '\'' || in.Peek() == '"') return in.TakeQuoted(in.Peek());
  return std::string(in.TakeWhile([&](char c) {
    return !absl::ascii_isspace(c) && c != '[' && !absl::StrContains(punctuation, c);
  }));
}

}  // namespace quern::likelihood
