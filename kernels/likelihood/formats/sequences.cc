#include "kernels/likelihood/formats/sequences.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status_macros.h"
#include "base/work_context.h"
#include "kernels/likelihood/formats/commented_text.h"
#include "kernels/likelihood/formats/readers.h"
#include "kernels/likelihood/formats/tokens.h"

namespace quern::likelihood {
namespace {

absl::StatusOr<std::vector<Sequence>> ReadPlainFormat(Scanner in) {
  if (in.Peek() == '>' || in.Peek() == ';') return ReadFasta(in);
  if (absl::ascii_isdigit(in.Peek())) return ReadPhylip(in);
  const std::string_view first_line = Scanner(in).TakeLine();
  if (in.Peek() == '#' && absl::StrContainsIgnoreCase(first_line, "stockholm")) {
    return ReadStockholm(in);
  }
  if (IsClustalHeader(first_line)) return ReadClustal(in);
  return in.Expected(
      "\">\" (FASTA), the numbers of taxa and sites (PHYLIP), \"#NEXUS\", \"CLUSTAL\" or "
      "\"# STOCKHOLM\"");
}

}  // namespace

absl::StatusOr<SequenceFile> ReadSequences(std::string_view file) {
  ASSIGN_OR_RETURN(const std::string text, DecodeCommentedText("alignment", file));
  Scanner in("alignment", text);
  RETURN_IF_ERROR(SkipSpaceAndComments(in));
  SequenceFile contents;
  if (in.ConsumeIgnoringCase("#nexus")) {
    ASSIGN_OR_RETURN(contents, ReadNexus(in));
  } else {
    ASSIGN_OR_RETURN(contents.sequences, ReadPlainFormat(in));
  }
  for (const Sequence& sequence : contents.sequences) {
    YieldAfter(1 + std::ssize(sequence.characters) / 256);
    RETURN_IF_ERROR(CheckNameIsUtf8(in, sequence.name));
  }
  return contents;
}

void AppendWithoutWhitespace(std::string_view text, std::string& characters) {
  for (const char c : text) {
    if (!absl::ascii_isspace(c)) characters += c;
  }
}

}  // namespace quern::likelihood
