// Clustal and Stockholm, whose alignments are blocks of lines that each start with a taxon's name.

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "kernels/likelihood/formats/readers.h"

namespace quern::likelihood {
namespace {

class BlockReader {
 public:
  explicit BlockReader(const Scanner& in) : in_(in) {}

  // `line` has no white space at its ends.
  absl::Status AddLine(std::string_view line) {
    const std::string_view name = line.substr(0, line.find_first_of(" \t"));
    const auto [entry, is_new] = rows_.try_emplace(name, Row{sequences_.size(), block_});
    if (is_new) {
      sequences_.push_back({.name = std::string(name)});
    } else if (std::exchange(entry->second.block, block_) == block_) {
      return in_.ErrorAt(in_.OffsetOf(line),
                         absl::StrCat("taxon ", Quote(name), " appears twice in this block"));
    }
    AppendWithoutWhitespace(line.substr(name.size()), sequences_[entry->second.index].characters);
    return absl::OkStatus();
  }

  void EndBlock() { ++block_; }

  std::vector<Sequence> Finish() && {
    for (Sequence& sequence : sequences_) {
      std::ranges::replace_if(
          sequence.characters, [](char c) { return c == '.' || c == '_'; }, '-');
    }
    return std::move(sequences_);
  }

 private:
  struct Row {
    size_t index;
    size_t block;  // The last block in which the taxon appeared.
  };

  const Scanner& in_;
  absl::flat_hash_map<std::string_view, Row> rows_;
  std::vector<Sequence> sequences_;
  size_t block_ = 0;
};

// Clustal may end a line with the number of residues so far.
std::string_view WithoutCount(std::string_view line) {
  const size_t last_blank = line.find_last_of(" \t");
  if (last_blank == std::string_view::npos ||
      !std::ranges::all_of(line.substr(last_blank + 1), absl::ascii_isdigit)) {
    return line;
  }
  const std::string_view rest = absl::StripTrailingAsciiWhitespace(line.substr(0, last_blank));
  return rest.find_first_of(" \t") == std::string_view::npos ? line : rest;
}

}  // namespace

bool IsClustalHeader(std::string_view line) {
  return absl::StrContainsIgnoreCase(line, "clustal") ||
         absl::StrContainsIgnoreCase(line, "multiple sequence alignment");
}

absl::StatusOr<std::vector<Sequence>> ReadClustal(Scanner in) {
  BlockReader blocks(in);
  for (in.TakeLine(); !in.AtEnd();) {
    const std::string_view line = absl::StripAsciiWhitespace(in.TakeLine());
    // Such a line marks the conserved columns, or is empty.
    if (line.find_first_not_of("*:. \t") == std::string_view::npos) {
      blocks.EndBlock();
    } else if (absl::StartsWith(line, "CLUSTAL ") && absl::StrContains(line, "alignment")) {
      return in.ErrorAt(in.OffsetOf(line), "this is a second alignment; a file may have one");
    } else {
      RETURN_IF_ERROR(blocks.AddLine(WithoutCount(line)));
    }
  }
  return std::move(blocks).Finish();
}

absl::StatusOr<std::vector<Sequence>> ReadStockholm(Scanner in) {
  BlockReader blocks(in);
  while (true) {
    if (in.AtEnd()) return in.Expected("\"//\" to end the alignment");
    const std::string_view line = absl::StripAsciiWhitespace(in.TakeLine());
    if (line == "//") break;
    if (line.empty() || line.starts_with("#=GC")) {
      blocks.EndBlock();
    } else if (!line.starts_with('#')) {
      RETURN_IF_ERROR(blocks.AddLine(line));
    }
  }
  in.SkipWhitespace();
  if (!in.AtEnd()) return in.Error("this is a second alignment; a file may have one");
  return std::move(blocks).Finish();
}

}  // namespace quern::likelihood
