#include "service/access/tokens.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "service/access/caller.h"

namespace quern::service {
namespace {

constexpr size_t kMinTokenLength = 16;
// A word alone on its line may be a name whose token was deleted, and names can be long.
constexpr size_t kMinLoneTokenLength = 32;

bool CouldBeName(std::string_view word) {
  const auto has = [&](auto is_kind) { return std::ranges::any_of(word, is_kind); };
  const bool is_mixed =
      has(absl::ascii_isdigit) || (has(absl::ascii_isupper) && has(absl::ascii_islower));
  return word.size() < kMinLoneTokenLength || !is_mixed || absl::StrContains(word, '@');
}

// Why a line has no token that can be used, or nothing.
std::string WeaknessOf(const std::vector<std::string_view>& words) {
  const bool is_alone = words.size() == 1;
  if (is_alone ? CouldBeName(words[0]) : words[1].starts_with('#')) {
    return absl::StrCat("expected NAME TOKEN; a token with no name needs at least ",
                        kMinLoneTokenLength, " random characters");
  }
  if (words.size() == 2 && words[1].size() < kMinTokenLength) {
    return absl::StrCat("a token needs at least ", kMinTokenLength,
                        " characters; make one with `openssl rand -hex 24`");
  }
  return "";
}

}  // namespace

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
    if (const std::string weakness = WeaknessOf(words); !weakness.empty()) {
      tokens.refusal_.Update(InvalidInput(kSubject, position, weakness));
      continue;
    }
    if (words.size() > 2) return InvalidInput(kSubject, position, "expected NAME TOKEN");
    if (words.size() == 2 && words.front().starts_with(kLocalUserPrefix)) {
      return InvalidInput(kSubject, position,
                          absl::StrCat("a name may not start with ", Quote(kLocalUserPrefix)));
    }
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
  if (tokens.names_.empty()) tokens.refusal_.Update(InvalidInput(kSubject, "it has no tokens"));
  return tokens;
}

std::optional<std::string> Tokens::Identify(std::string_view token) const {
  const auto found = names_.find(Sha256(token));
  return found == names_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace quern::service
