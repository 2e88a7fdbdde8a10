#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "base/scanner.h"
#include "base/status_macros.h"

// The lexical rules that Newick and NEXUS share.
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
inline absl::Status SkipFiller(Scanner& in) {
  while (true) {
    in.TakeWhile(absl::ascii_isspace);
    if (in.Peek() != '[') return absl::OkStatus();
    RETURN_IF_ERROR(SkipComment(in));
  }
}

// A quoted name, or the characters up to punctuation, which may be none.
absl::StatusOr<std::string> TakeName(Scanner& in, const Punctuation& punctuation);

// The same, with the filler on both sides of it.
absl::StatusOr<std::string> TakeWord(Scanner& in,
                                     const Punctuation& punctuation = kNexusPunctuation);

// Reads a command from after its name to after its ";". The names are in lower case.
using CommandReader =
    absl::FunctionRef<absl::Status(std::string_view block, std::string_view command)>;

// Goes through a NEXUS file. One that is still being written has no END, so none is needed.
absl::Status ForEachCommand(Scanner& in, CommandReader read);

absl::Status SkipCommand(Scanner& in);

}  // namespace quern::likelihood
