#include "kernels/likelihood/formats/tokens.h"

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

absl::StatusOr<std::string> TakeName(Scanner& in, const Punctuation& punctuation) {
  if (in.Peek() == '\'' || in.Peek() == '"') return in.TakeQuoted(in.Peek());
  return std::string(in.TakeWhile([&](char c) { return !punctuation.Has(c); }));
}

absl::StatusOr<std::string> TakeWord(Scanner& in, const Punctuation& punctuation) {
  RETURN_IF_ERROR(SkipFiller(in));
  ASSIGN_OR_RETURN(std::string word, TakeName(in, punctuation));
  RETURN_IF_ERROR(SkipFiller(in));
  return word;
}

absl::Status ForEachCommand(Scanner& in, CommandReader read) {
  std::string block;
  while (!in.AtEnd()) {
    ASSIGN_OR_RETURN(std::string command, TakeWord(in));
    absl::AsciiStrToLower(&command);
    if (command == "begin") {
      ASSIGN_OR_RETURN(block, TakeWord(in));
      absl::AsciiStrToLower(&block);
    }
    RETURN_IF_ERROR(read(block, command));
  }
  return absl::OkStatus();
}

absl::Status SkipCommand(Scanner& in) {
  while (!in.Consume(';') && !in.AtEnd()) {
    if (!in.Consume(',') && !in.Consume('=')) RETURN_IF_ERROR(TakeWord(in).status());
  }
  return absl::OkStatus();
}

}  // namespace quern::likelihood
