// Reads the matrix of a NEXUS file's DATA or CHARACTERS block and passes over everything else.

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "kernels/likelihood/dna.h"
#include "kernels/likelihood/formats/readers.h"
#include "kernels/likelihood/formats/tokens.h"

namespace quern::likelihood {
namespace {

class NexusReader {
 public:
  explicit NexusReader(Scanner in) : in_(in) {}

  absl::StatusOr<std::vector<Sequence>> Read() {
    std::string block;
    while (true) {
      RETURN_IF_ERROR(SkipFiller(in_));
      if (in_.AtEnd()) break;
      ASSIGN_OR_RETURN(const std::string command, Word());
      const bool in_data = block == "data" || block == "characters";
      if (command == "begin") {
        ASSIGN_OR_RETURN(block, Word());
      }
      if (in_data && command == "matrix") {
        RETURN_IF_ERROR(ReadMatrix());
      } else {
        const bool describes_data =
            (in_data || block == "taxa") && (command == "dimensions" || command == "format");
        RETURN_IF_ERROR(ReadSettings(describes_data));
      }
    }
    if (sequences_.empty()) return in_.Error("found no MATRIX in a DATA or CHARACTERS block");
    return std::move(sequences_);
  }

 private:
  // The next word in lower case; empty before ";", "=" and the end.
  absl::StatusOr<std::string> Word() {
    RETURN_IF_ERROR(SkipFiller(in_));
    ASSIGN_OR_RETURN(std::string word, TakeName(in_, ";="));
    RETURN_IF_ERROR(SkipFiller(in_));
    return absl::AsciiStrToLower(std::move(word));
  }

  // Reads `name` and `name=value` up to the end of the command.
  absl::Status ReadSettings(bool apply) {
    while (!in_.Consume(';') && !in_.AtEnd()) {
      const size_t start = in_.offset();
      ASSIGN_OR_RETURN(const std::string name, Word());
      std::string value;
      if (in_.Consume('=')) {
        ASSIGN_OR_RETURN(value, Word());
      }
      if (apply && !Apply(name, value)) {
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
    if (name == "datatype") return value == "dna" || value == "rna" || value == "nucleotide";
    if (name == "interleave") interleaved_ = value != "no";
    if (name == "missing" || name == "gap") unknown_symbols_ += value;
    if (name == "matchchar" && !value.empty()) match_symbol_ = value.front();
    return name != "transpose" && name != "nolabels" && name != "equate";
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
      ASSIGN_OR_RETURN(const std::string name, TakeName(in_, ";"));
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

  // An interleaved row is one line; any other runs to the end of the line that completes it.
  absl::Status ReadRow(std::string& characters) {
    while (!in_.AtEnd() && in_.Peek() != ';') {
      if (in_.Peek() == '[') {
        RETURN_IF_ERROR(SkipComment(in_));
      } else if (in_.Peek() == '\n' && (interleaved_ || characters.size() >= sites_)) {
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
    if (in_.Consume('{') || in_.Consume('(')) {
      StateSet states = 0;
      while (!in_.Consume(symbol == '{' ? '}' : ')')) {
        const bool separates = in_.Peek() == ' ' || in_.Peek() == ',';
        if (!separates && StatesOf(in_.Peek()) == 0) return in_.Expected("a base or the set's end");
        states |= StatesOf(in_.Take());
      }
      if (states == 0) return in_.Error("this set of bases is empty");
      return SymbolOf(states);
    }
    const char written = in_.Take();
    return unknown_symbols_.find(symbol) == std::string::npos ? written : '?';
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
};

}  // namespace

absl::StatusOr<std::vector<Sequence>> ReadNexus(Scanner in) { return NexusReader(in).Read(); }

}  // namespace quern::likelihood
