#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "kernels/likelihood/formats/readers.h"

namespace quern::likelihood {

absl::StatusOr<std::vector<Sequence>> ReadFasta(Scanner in) {
  std::vector<Sequence> sequences;
  while (!in.AtEnd()) {
    const size_t start = in.offset();
    std::string_view line = absl::StripAsciiWhitespace(in.TakeLine());
    if (line.empty() || line.starts_with(';')) continue;
    if (absl::ConsumePrefix(&line, ">")) {
      line = absl::StripLeadingAsciiWhitespace(line);
      if (line.empty()) return in.ErrorAt(start, "this sequence has no name");
      sequences.push_back({.name = std::string(line)});
    } else if (sequences.empty()) {
      return in.ErrorAt(start, "expected \">\" and a name before the first sequence");
    } else {
      AppendWithoutWhitespace(line, sequences.back().characters);
    }
  }
  return sequences;
}

}  // namespace quern::likelihood
