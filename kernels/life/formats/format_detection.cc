// Detects a pattern's format from its text. Golly looks only at the first line. This agrees with
// Golly wherever Golly reads the file correctly, and looks further for files that it would garble.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "kernels/life/formats/readers.h"

namespace quern::life {
namespace {

bool HasAny(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != std::string_view::npos;
}

bool IsComment(std::string_view line) { return line.starts_with('#') || line.starts_with('!'); }

std::string_view TakeTrimmedLine(Scanner& in) { return absl::StripAsciiWhitespace(in.TakeLine()); }

// Signs of RLE in the lines that hold cells.
struct RleSigns {
  bool has_row_ends = false;
  bool has_final_mark = false;
  bool has_counts_or_letters = false;
};

RleSigns FindRleSigns(Scanner in) {
  RleSigns signs;
  while (!in.AtEnd() && !signs.has_final_mark) {
    const std::string_view line = TakeTrimmedLine(in);
    if (IsComment(line)) {
      signs.has_final_mark = line == "!" && signs.has_row_ends;
      continue;
    }
    signs.has_final_mark = absl::StrContains(line, '!');
    if (!absl::StrContains(line, '$')) continue;
    signs.has_row_ends = true;
    signs.has_counts_or_letters = signs.has_counts_or_letters || HasAny(line, "0123456789bA");
  }
  return signs;
}

// `lead` is the file's first character, and `cells` stands at its first line that is no comment.
absl::StatusOr<bool> IsRle(char lead, const Scanner& cells) {
  Scanner ahead = cells;
  const std::string_view line = TakeTrimmedLine(ahead);
  const bool has_counts = HasAny(line, "0123456789");
  if (has_counts && HasOnly(line, "0123456789bo$! \t")) return true;
  const RleSigns signs = FindRleSigns(cells);
  if (lead == '!') return signs.has_row_ends || (line.ends_with('!') && !line.ends_with("@!"));
  if (signs.has_final_mark || signs.has_counts_or_letters) return true;
  if (lead == '#' || lead == 'x') return signs.has_row_ends || has_counts || HasAny(line, "b");
  if (signs.has_row_ends && HasOnly(cells.rest(), "o$ \t\n")) {
    return cells.Error(
        "\"$\" ends a row in RLE, but is ten dead cells in plaintext; if this is RLE, end it with "
        "\"!\"");
  }
  return false;
}

}  // namespace

absl::StatusOr<Reader> ChooseReader(Scanner in) {
  in.SkipWhitespace();
  const char lead = in.Peek();
  if (absl::StartsWithIgnoreCase(in.rest(), "[M2]")) return ReadMacrocell;
  if (absl::StartsWithIgnoreCase(in.rest(), "#MCell")) {
    return in.Error("MCell files are not read; open it in Golly and save it as RLE");
  }

  bool is_life_1 = in.rest().starts_with("#Li");
  bool has_hash_rows = false;
  for (; IsComment(in.rest()); in.SkipWhitespace()) {
    const std::string_view line = in.TakeLine();
    is_life_1 = is_life_1 || absl::StartsWithIgnoreCase(line, "#Life 1.0") ||
                absl::StartsWithIgnoreCase(line, "#P ");
    has_hash_rows = has_hash_rows || IsRowOfHashes(line);
  }
  if (in.rest().starts_with("@RULE")) return in.Error("this is a rule table, not a pattern");
  if (StartsWithRleHeader(in.rest())) return ReadRle;
  if (absl::StrContains(in.rest(), "= golly()") || absl::StrContains(in.rest(), "import golly")) {
    return in.Error("this is a script for Golly; run it there, and save its pattern as RLE");
  }
  if (in.AtEnd()) {
    return is_life_1 ? ReadLife1 : lead == '!' || has_hash_rows ? ReadPlaintext : ReadRle;
  }

  Scanner ahead = in;
  const std::string_view line = TakeTrimmedLine(ahead);
  if (HasOnly(line, "0123456789+- \t") && HasAny(line, " \t") && HasAny(line, "0123456789")) {
    return ReadLife1;
  }
  if (!is_life_1 && HasOnly(in.rest(), "01,; \t\n")) {
    return in.Error("rows of digits are not read; write \".\" for 0 and \"O\" for 1");
  }
  if (is_life_1) return HasAny(line, "$!") ? ReadRle : ReadLife1;
  ASSIGN_OR_RETURN(const bool is_rle, IsRle(lead, in));
  return is_rle ? ReadRle : ReadPlaintext;
}

}  // namespace quern::life
