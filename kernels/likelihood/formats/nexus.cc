// Reads the matrix of a NEXUS file's DATA or CHARACTERS block and passes over everything else.

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "kernels/likelihood/formats/readers.h"
#include "kernels/likelihood/formats/tokens.h"

namespace quern::likelihood {
namespace {

// With ranges such as 0~9 written out.
std::string ListSymbols(std::string_view declared) {
  std::string written;
  AppendWithoutWhitespace(declared, written);
  std::string symbols;
  for (size_t i = 0; i < written.size(); ++i) {
    if (written[i] == '~' && i > 0 && i + 1 < written.size()) {
      for (int symbol = written[i - 1] + 1; symbol < written[i + 1]; ++symbol) {
        symbols += static_cast<char>(symbol);
      }
    } else {
      symbols += written[i];
    }
  }
  return symbols;
}

class NexusReader {
 public:
  explicit NexusReader(Scanner in) : in_(in) {}

  absl::StatusOr<SequenceFile> Read() {
    RETURN_IF_ERROR(ForEachCommand(in_, [&](std::string_view block, std::string_view command) {
      const bool in_data = block == "data" || block == "characters";
      if (in_data && command == "matrix") return ReadMatrix();
      const bool describes_data =
          (in_data || block == "taxa") && (command == "dimensions" || command == "format");
      return describes_data ? ReadSettings() : SkipCommand(in_);
    }));
    if (sequences_.empty()) return in_.Error("found no MATRIX in a DATA or CHARACTERS block");
    return SequenceFile{std::move(sequences_), std::move(notation_)};
  }

 private:
  static constexpr Punctuation kEndsSetting{";="};
  static constexpr Punctuation kEndsTaxon{";"};

  // Reads `name` and `name=value` up to the end of the command.
  absl::Status ReadSettings() {
    while (!in_.Consume(';') && !in_.AtEnd()) {
      const size_t start = in_.offset();
      ASSIGN_OR_RETURN(const std::string name, TakeWord(in_, kEndsSetting));
      std::string value;
      if (in_.Consume('=')) {
        ASSIGN_OR_RETURN(value, TakeWord(in_, kEndsSetting));
      }
      if (absl::EqualsIgnoreCase(name, "symbols")) notation_.symbols = ListSymbols(value);
      if (!Apply(absl::AsciiStrToLower(name), absl::AsciiStrToLower(value))) {
        const std::string setting = absl::StrCat(name, value.empty() ? "" : "=", value);
        return in_.ErrorAt(start,
                           absl::StrCat("the setting ", Quote(setting), " is not supported"));
      }
    }
    return absl::OkStatus();
  }

  bool Apply(std::string_view name, std::string_view value) {
    if (name == "ntax") return absl::SimpleAtoi(value, &taxa_);
    if (name == "nchar") return absl::SimpleAtoi(value, &sites_);
    if (name == "datatype") notation_.is_protein = value == "protein";
    if (name == "respectcase") notation_.respects_case = true;
    if (name == "interleave") interleaved_ = value != "no";
    if (name == "missing" || name == "gap") unknown_symbols_ += value;
    if (name == "matchchar" && !value.empty()) match_symbol_ = value.front();
    return name != "transpose" && name != "nolabels" && name != "equate" && name != "tokens" &&
           value != "continuous";
  }

  absl::Status ReadMatrix() {
    if (!sequences_.empty()) return in_.Error("this is a second MATRIX; a file may have one");
    if (taxa_ == 0 || sites_ == 0) return in_.Error("DIMENSIONS must give NTAX and NCHAR first");

    absl::flat_hash_map<std::string, size_t> rows;
    while (true) {
      RETURN_IF_ERROR(SkipFiller(in_));
      if (in_.AtEnd()) return in_.Expected("\";\" to end the MATRIX");
      if (in_.Peek() == ';') break;
      const size_t start = in_.offset();
      ASSIGN_OR_RETURN(const std::string name, TakeName(in_, kEndsTaxon));
      const auto [row, is_new] = rows.try_emplace(name, sequences_.size());
      if (!is_new && !interleaved_) {
        return in_.ErrorAt(start, absl::StrFormat("taxon %s appears twice", Quote(name)));
      }
      if (is_new) sequences_.push_back({.name = name});
      Sequence& sequence = sequences_[row->second];
      RETURN_IF_ERROR(ReadRow(sequence.characters));
      if (!interleaved_) RETURN_IF_ERROR(CheckLength(sequence, start));
    }
    if (sequences_.size() != taxa_) {
      return in_.Error(
          absl::StrFormat("the MATRIX has %d taxa, but NTAX is %d", sequences_.size(), taxa_));
    }
    for (const Sequence& sequence : sequences_) {
      RETURN_IF_ERROR(CheckLength(sequence, in_.offset()));
    }
    in_.Take();
    return absl::OkStatus();
  }

  // An interleaved row is one line; any other runs to the end of the word that completes it.
  absl::Status ReadRow(std::string& characters) {
    while (!in_.AtEnd() && in_.Peek() != ';') {
      if (in_.Peek() == '[') {
        RETURN_IF_ERROR(SkipComment(in_));
      } else if (interleaved_ ? in_.Peek() == '\n'
                              : absl::ascii_isspace(in_.Peek()) && characters.size() >= sites_) {
        break;
      } else if (absl::ascii_isspace(in_.Peek())) {
        in_.Take();
      } else {
        ASSIGN_OR_RETURN(const char cell, ReadCell(characters.size()));
        characters += cell;
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<char> ReadCell(size_t site) {
    const char symbol = absl::ascii_tolower(in_.Peek());
    if (symbol == match_symbol_) {
      const std::string& first = sequences_.front().characters;
      if (site >= first.size()) return in_.Error("the first taxon has no character here to match");
      in_.Take();
      return first[site];
    }
    if (in_.Consume('{') || in_.Consume('(')) return ReadSet(symbol == '{' ? '}' : ')');
    if (!absl::ascii_isascii(symbol)) return in_.Expected("a state's symbol");
    return Spell(in_.Take());
  }

  char Spell(char symbol) const {
    return absl::StrContains(unknown_symbols_, absl::ascii_tolower(symbol)) ? '?' : symbol;
  }

  absl::StatusOr<char> ReadSet(char closing) {
    constexpr size_t kMaxSets = 256 - Notation::kFirstSet;
    std::string members;
    while (!in_.Consume(closing)) {
      if (in_.Consume(' ') || in_.Consume(',')) continue;
      if (!absl::ascii_isgraph(in_.Peek())) return in_.Expected("a symbol or the set's end");
      members += Spell(in_.Take());
    }
    if (members.empty()) return in_.Error("this set of states is empty");
    std::ranges::sort(members);
    const size_t index = std::ranges::find(notation_.sets, members) - notation_.sets.begin();
    if (index == kMaxSets) {
      return in_.Error(absl::StrCat("a matrix may have ", kMaxSets, " different sets of states"));
    }
    if (index == notation_.sets.size()) notation_.sets.push_back(std::move(members));
    return static_cast<char>(Notation::kFirstSet + index);
  }

  absl::Status CheckLength(const Sequence& sequence, size_t place) const {
    if (sequence.characters.size() == sites_) return absl::OkStatus();
    return in_.ErrorAt(place,
                       absl::StrFormat("taxon %s does not have the %d sites that NCHAR promises",
                                       Quote(sequence.name), sites_));
  }

  Scanner in_;
  size_t taxa_ = 0;
  size_t sites_ = 0;
  bool interleaved_ = false;
  std::string unknown_symbols_;
  char match_symbol_ = '\0';
  std::vector<Sequence> sequences_;
  Notation notation_;
};

}  // namespace

absl::StatusOr<SequenceFile> ReadNexus(Scanner in) { return NexusReader(in).Read(); }

}  // namespace quern::likelihood
