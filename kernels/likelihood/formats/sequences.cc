#include "kernels/likelihood/formats/sequences.h"

#include "absl/strings/ascii.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "kernels/likelihood/formats/readers.h"

namespace quern::likelihood {

absl::StatusOr<SequenceFile> ReadSequences(std::string_view file) {
  ASSIGN_OR_RETURN(const std::string text, DecodeText("alignment", file));
  Scanner in("alignment", text);
  in.SkipWhitespace();
  if (in.ConsumeIgnoringCase("#nexus")) return ReadNexus(in);
  const bool is_fasta = in.Peek() == '>' || in.Peek() == ';';
  if (!is_fasta && !absl::ascii_isdigit(in.Peek())) {
    return in.Expected("\">\" (FASTA), the numbers of taxa and sites (PHYLIP) or \"#NEXUS\"");
  }
  ASSIGN_OR_RETURN(std::vector<Sequence> sequences, is_fasta ? ReadFasta(in) : ReadPhylip(in));
  return SequenceFile{std::move(sequences)};
}

void AppendWithoutWhitespace(std::string_view text, std::string& characters) {
  for (const char c : text) {
    if (!absl::ascii_isspace(c)) characters += c;
  }
}

}  // namespace quern::likelihood
