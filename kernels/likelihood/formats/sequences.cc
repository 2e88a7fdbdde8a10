#include "kernels/likelihood/formats/sequences.h"

#include "absl/strings/ascii.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "kernels/likelihood/formats/readers.h"

namespace quern::likelihood {

absl::StatusOr<std::vector<Sequence>> ReadSequences(std::string_view file) {
  ASSIGN_OR_RETURN(const std::string text, DecodeText("alignment", file));
  Scanner in("alignment", text);
  in.SkipWhitespace();
  if (in.Peek() == '>' || in.Peek() == ';') return ReadFasta(in);
  if (absl::ascii_isdigit(in.Peek())) return ReadPhylip(in);
  if (in.ConsumeIgnoringCase("#nexus")) return ReadNexus(in);
  return in.Expected("\">\" (FASTA), the numbers of taxa and sites (PHYLIP) or \"#NEXUS\"");
}

void AppendWithoutWhitespace(std::string_view text, std::string& characters) {
  for (const char c : text) {
    if (!absl::ascii_isspace(c)) characters += c;
  }
}

}  // namespace quern::likelihood
