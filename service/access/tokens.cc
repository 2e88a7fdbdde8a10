#include "service/access/tokens.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace quern::service {

absl::StatusOr<Tokens> Tokens::Parse(std::string_view file) {
  constexpr std::string_view kSubject = "token file";
  ASSIGN_OR_RETURN(const std::string text, DecodeText(kSubject, file));
  Tokens tokens;
  size_t number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const TextPosition position{.line = ++number};
    const std::vector<std::string_view> words =
        absl::StrSplit(line, absl::ByAsciiWhitespace(), absl::SkipEmpty());
    if (words.empty() || words.front().starts_with('#')) continue;
    if (words.size() > 2) return InvalidInput(kSubject, position, "expected NAME TOKEN");
    if (!std::ranges::all_of(words.back(), absl::ascii_isgraph)) {
      return InvalidInput(kSubject, position, "a token is printable ASCII");
    }
    const std::string digest = Sha256(words.back());
    const std::string name = words.size() == 2
                                 ? std::string(words.front())
                                 : "token-" + absl::BytesToHexString(digest.substr(0, 6));
    if (tokens.names_.try_emplace(digest, name).first->second != name) {
      return InvalidInput(kSubject, position, "an earlier line gives this token to another name");
    }
  }
  if (tokens.names_.empty()) return InvalidInput(kSubject, "it has no tokens");
  return tokens;
}

std::optional<std::string> Tokens::Identify(std::string_view token) const {
  const auto found = names_.find(Sha256(token));
  return found == names_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace quern::service
