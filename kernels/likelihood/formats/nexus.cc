// Reads the matrix of a NEXUS file's DATA or CHARACTERS block, and what the file assumes about it.

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/work_context.h"
#include "kernels/likelihood/formats/nexus_commands.h"
#include "kernels/likelihood/formats/nexus_format.h"
#include "kernels/likelihood/formats/nexus_taxa.h"
#include "kernels/likelihood/formats/readers.h"

namespace quern::likelihood {
namespace {

// Reads the rows as they are written: taxa, or characters if the matrix is transposed.
class RowReader {
 public:
  RowReader(Scanner& in, const NexusFormat& format, CellReader& cells)
      : in_(in),
        format_(format),
        cells_(cells),
        count_(format.is_transposed ? format.column_count : format.taxon_count),
        length_(format.is_transposed ? format.taxon_count : format.column_count) {}

  absl::StatusOr<std::vector<Sequence>> Read() && {
    for (size_t line = 0;; ++line) {
      RETURN_IF_ERROR(SkipSpaceAndComments(in_));
      if (in_.AtEnd()) return in_.Expected("\";\" to end the MATRIX");
      if (in_.Peek() == ';') break;
      const size_t start = in_.offset();
      ASSIGN_OR_RETURN(const size_t row, ReadLabel(line));
      RETURN_IF_ERROR(ReadCells(rows_[row].characters));
      if (!format_.is_interleaved) RETURN_IF_ERROR(CheckLength(rows_[row], start));
    }
    if (rows_.size() != count_) {
      return in_.Error(absl::StrFormat("the MATRIX has %d %s, but %s is %d", rows_.size(),
                                       format_.is_transposed ? "characters" : "taxa",
                                       format_.is_transposed ? "NCHAR" : "NTAX", count_));
    }
    for (const Sequence& row : rows_) RETURN_IF_ERROR(CheckLength(row, in_.offset()));
    in_.Take();
    return std::move(rows_);
  }

 private:
  absl::StatusOr<size_t> ReadLabel(size_t line) {
    static constexpr Punctuation kEndsLabel(";");
    const size_t start = in_.offset();
    std::string name = absl::StrCat((format_.is_interleaved ? line % count_ : line) + 1);
    if (format_.has_labels) {
      ASSIGN_OR_RETURN(name, TakeName(in_, kEndsLabel));
    }
    if (format_.is_interleaved || !format_.is_transposed) {
      // Two names may differ only in letter case, so a loose match counts only once all taxa are
      // known.
      const std::optional<uint32_t> row = labels_.Find(name);
      if (row && (rows_[*row].name == name || rows_.size() == count_)) {
        if (format_.is_interleaved) return *row;
        return in_.ErrorAt(start, absl::StrFormat("taxon %s appears twice", Quote(name)));
      }
      labels_.Add(name, rows_.size());
    }
    rows_.push_back({.name = std::move(name)});
    return rows_.size() - 1;
  }

  // An interleaved row is one line; any other runs to the end of the word that completes it.
  absl::Status ReadCells(std::string& cells) {
    while (!in_.AtEnd() && in_.Peek() != ';') {
      YieldAfter();
      const char next = in_.Peek();
      if (absl::ascii_tolower(next) == format_.match_symbol) {
        const std::string& first = format_.is_transposed ? cells : rows_.front().characters;
        const size_t place = format_.is_transposed ? 0 : cells.size();
        if (place >= first.size())
          return in_.Error("the first taxon has no character here to match");
        cells += first[place];
        in_.Take();
      } else if (cells_.CellOf(next) != '\0') {
        cells += cells_.CellOf(in_.Take());
      } else if (next == '[') {
        RETURN_IF_ERROR(SkipComment(in_));
      } else if (!absl::ascii_isspace(next)) {
        ASSIGN_OR_RETURN(const char cell, cells_.Read(in_));
        cells += cell;
      } else if (format_.is_interleaved ? next == '\n' : cells.size() >= length_) {
        break;
      } else {
        in_.Take();
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckLength(const Sequence& row, size_t place) const {
    if (row.characters.size() == length_) return absl::OkStatus();
    return in_.ErrorAt(
        place, format_.is_transposed
                   ? absl::StrFormat("character %s does not have the %d taxa that NTAX promises",
                                     Quote(row.name), length_)
                   : absl::StrFormat("taxon %s does not have the %d sites that NCHAR promises",
                                     Quote(row.name), length_));
  }

  Scanner& in_;
  const NexusFormat& format_;
  CellReader& cells_;
  const size_t count_;
  const size_t length_;
  std::vector<Sequence> rows_;
  NexusLabels labels_;
};

// Turns rows of characters into rows of taxa, which are named by their numbers.
std::vector<Sequence> Transpose(const std::vector<Sequence>& characters) {
  std::vector<Sequence> taxa(characters.front().characters.size());
  for (size_t taxon = 0; taxon < taxa.size(); ++taxon) {
    YieldAfter(std::ssize(characters));
    taxa[taxon].name = absl::StrCat(taxon + 1);
    for (const Sequence& character : characters)
      taxa[taxon].characters += character.characters[taxon];
  }
  return taxa;
}

class NexusReader {
 public:
  explicit NexusReader(Scanner in) : in_(in) {}

  absl::StatusOr<SequenceFile> Read() && {
    RETURN_IF_ERROR(ForEachCommand(in_, [&](std::string_view block, std::string_view command) {
      return ReadCommand(block, command);
    }));
    if (file_.sequences.empty()) return in_.Error("found no MATRIX in a DATA or CHARACTERS block");
    ASSIGN_OR_RETURN(NexusSets sets, ReadCharacterSets(commands_, format_.column_count));
    ASSIGN_OR_RETURN(file_.assumptions,
                     ReadAssumptions(commands_, sets, format_.column_count, numbered_));

    // A TAXA block may number taxa that the matrix lacks.
    std::vector<uint32_t> deleted;
    for (uint32_t row = 0; row < numbers_.size(); ++row) {
      if (std::ranges::binary_search(file_.assumptions.deleted_taxa, numbers_[row])) {
        deleted.push_back(row);
      }
    }
    file_.assumptions.deleted_taxa = std::move(deleted);
    if (!format_.unknown_settings.empty()) {
      file_.assumptions.warnings.push_back(absl::StrCat(
          "the setting ", Quote(format_.unknown_settings[0]), " is not known and not applied"));
    }
    return std::move(file_);
  }

 private:
  absl::Status ReadCommand(std::string_view block, std::string_view command) {
    RETURN_IF_ERROR(taxa_.Note(in_, block, command));
    if (block == "data" || block == "characters") {
      if (command == "matrix") return ReadMatrix();
      if (command == "dimensions" || command == "format") {
        if (!file_.sequences.empty()) return SecondMatrix();
        RETURN_IF_ERROR(format_.Read(in_));
      }
    }
    return CollectCommand(in_, block, command, commands_);
  }

  absl::Status SecondMatrix() const {
    return in_.Error("this begins a second MATRIX; a file may have one");
  }

  absl::Status ReadMatrix() {
    if (!file_.sequences.empty()) return SecondMatrix();
    if (format_.taxon_count == 0) format_.taxon_count = taxa_.count();
    if (format_.taxon_count == 0 || format_.column_count == 0) {
      return in_.Error("DIMENSIONS must give NTAX and NCHAR first");
    }
    const bool names_taxa = format_.has_labels && !format_.is_transposed;
    if (!names_taxa && taxa_.labels().size() != format_.taxon_count) {
      return in_.Error(
          absl::StrFormat("with TRANSPOSE or NOLABELS, TAXLABELS must first name the %d taxa",
                          format_.taxon_count));
    }
    ASSIGN_OR_RETURN(CellReader cells, CellReader::Create(format_, in_));
    ASSIGN_OR_RETURN(file_.sequences, RowReader(in_, format_, cells).Read());
    file_.notation = cells.TakeNotation();
    if (format_.is_transposed) file_.sequences = Transpose(file_.sequences);
    for (size_t row = 0; !names_taxa && row < format_.taxon_count; ++row) {
      file_.sequences[row].name = taxa_.labels()[row];
    }
    if (!ApplyTaxonLabels()) {
      for (const Sequence& sequence : file_.sequences) numbered_.push_back(sequence.name);
      numbers_.resize(numbered_.size());
      std::iota(numbers_.begin(), numbers_.end(), 0);
    }
    return absl::OkStatus();
  }

  // If every row matches one of the TAXLABELS, by name or by number, this names and orders the rows
  // by those labels, and returns true.
  bool ApplyTaxonLabels() {
    const std::vector<std::string>& names = taxa_.labels();
    const NexusLabels labels(names);
    std::vector<Sequence*> rows(names.size());
    for (Sequence& sequence : file_.sequences) {
      std::optional<uint32_t> number = labels.Find(sequence.name);
      if (!number) number = IndexOfNumber(sequence.name, names.size());
      if (!number || std::exchange(rows[*number], &sequence) != nullptr) return false;
    }
    std::vector<Sequence> ordered;
    for (uint32_t number = 0; number < rows.size(); ++number) {
      if (rows[number] == nullptr) continue;
      if (!labels.Find(rows[number]->name)) rows[number]->name = names[number];
      ordered.push_back(std::move(*rows[number]));
      numbers_.push_back(number);
    }
    file_.sequences = std::move(ordered);
    numbered_ = names;
    return true;
  }

  Scanner in_;
  NexusTaxa taxa_;
  NexusFormat format_;
  std::vector<NexusCommand> commands_;
  SequenceFile file_;
  std::vector<std::string> numbered_;  // The names of the taxa, by number.
  std::vector<uint32_t> numbers_;      // The number of each row's taxon.
};

}  // namespace

absl::StatusOr<SequenceFile> ReadNexus(Scanner in) { return NexusReader(in).Read(); }

}  // namespace quern::likelihood
