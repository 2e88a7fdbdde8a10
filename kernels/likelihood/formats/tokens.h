#pragma once

// The lexical rules that Newick and NEXUS share.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "base/scanner.h"
#include "base/status_macros.h"

namespace quern::likelihood {

// What ends an unquoted name: white space, a comment and the given characters.
class Punctuation {
 public:
  constexpr explicit Punctuation(std::string_view characters) {
    for (const std::string_view some : {characters, std::string_view(" \t\n\v\f\r[")}) {
      for (const char c : some) members_[static_cast<uint8_t>(c)] = true;
    }
  }

  constexpr bool Has(char c) const { return members_[static_cast<uint8_t>(c)]; }

 private:
  std::array<bool, 256> members_{};
};

inline constexpr Punctuation kNexusPunctuation(",;=");

// Skips one [comment], which may nest.
absl::Status SkipComment(Scanner& in);

// Skips white space and comments.
inline absl::Status SkipSpaceAndComments(Scanner& in) {
  while (true) {
    in.TakeWhile(absl::ascii_isspace);
    if (in.Peek() != '[') return absl::OkStatus();
    RETURN_IF_ERROR(SkipComment(in));
  }
}

// A quoted name, or the characters up to punctuation, which may be none.
absl::StatusOr<std::string> TakeName(Scanner& in, const Punctuation& punctuation);

// TakeName, skipping white space and comments on both sides.
absl::StatusOr<std::string> TakeWord(Scanner& in,
                                     const Punctuation& punctuation = kNexusPunctuation);

// Reads a command from after its name to after its ";". The names are in lower case.
using CommandReader =
    absl::FunctionRef<absl::Status(std::string_view block, std::string_view command)>;

// Calls `read` for each command of a NEXUS file. A missing END is allowed, since a sampler may
// still be writing the file.
absl::Status ForEachCommand(Scanner& in, CommandReader read);

absl::Status SkipCommand(Scanner& in);

// The text from a "(" to the next ")", including both and without spaces.
absl::StatusOr<std::string> TakeParentheses(Scanner& in);

// "name" or "name=value" in a command.
struct Setting {
  std::string name;   // In lower case.
  std::string value;  // With any parentheses that follow it, as in mixed(dna:1-9).
  size_t start = 0;
  size_t value_start = 0;

  bool is_on() const;
};

// Up to the ";" of the command.
absl::StatusOr<std::vector<Setting>> ReadSettings(Scanner& in);

// MrBayes and PAUP accept a prefix of a keyword. Both arguments are in lower case.
inline bool Abbreviates(std::string_view word, std::string_view keyword) {
  return word.size() >= 3 && keyword.starts_with(word);
}

// Comments may be in any encoding, but names end up in responses. `in` holds the file.
absl::Status CheckNameIsUtf8(Scanner in, std::string_view name);

}  // namespace quern::likelihood
