#include "kernels/likelihood/data/alignment.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "base/errors.h"

namespace quern::likelihood {
namespace {

constexpr uint32_t kArchiveVersion = 1;
// Enough for a partitioning that has every kind of data.
constexpr size_t kKeptCompressions = 6;

absl::Status CheckShape(std::span<const Sequence> sequences) {
  if (sequences.size() < 2 || sequences.size() > Alignment::kMaxTaxa) {
    return InvalidInput("alignment", absl::StrFormat("it must have from 2 to %d taxa, not %d",
                                                     Alignment::kMaxTaxa, sequences.size()));
  }
  const Sequence& first = sequences.front();
  for (const Sequence& other : sequences) {
    if (other.characters.size() == first.characters.size()) continue;
    return InvalidInput("alignment", absl::StrFormat("taxon %s has %d sites, but %s has %d",
                                                     Quote(other.name), other.characters.size(),
                                                     Quote(first.name), first.characters.size()));
  }
  if (first.characters.empty() || first.characters.size() > Alignment::kMaxColumns) {
    return InvalidInput("alignment",
                        absl::StrFormat("it must have from 1 to %d sites, not %d",
                                        Alignment::kMaxColumns, first.characters.size()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Alignment>> Alignment::Read(std::string_view file) {
  ASSIGN_OR_RETURN(SequenceFile contents, ReadSequences(file));
  return Create(std::move(contents));
}

absl::StatusOr<std::shared_ptr<const Alignment>> Alignment::Create(SequenceFile file) {
  RETURN_IF_ERROR(CheckShape(file.sequences));
  ASSIGN_OR_RETURN(HostBuffer rows, HostBuffer::Allocate(file.sequences.size() *
                                                         file.sequences.front().characters.size()));
  std::vector<std::string> names;
  auto next = rows.As<char>().begin();
  for (Sequence& sequence : file.sequences) {
    names.push_back(std::move(sequence.name));
    next = std::ranges::copy(sequence.characters, next).out;
  }
  ASSIGN_OR_RETURN(Taxa taxa, Taxa::Create(std::move(names)));
  return std::shared_ptr<const Alignment>(
      new Alignment(std::move(taxa), std::move(rows), std::move(file.notation)));
}

absl::StatusOr<std::shared_ptr<const Alignment>> Alignment::Load(ArchiveReader& archive) {
  archive.GetVersion("alignment", kArchiveVersion);
  SequenceFile file{std::vector<Sequence>(archive.Get<uint64_t>())};
  for (Sequence& sequence : file.sequences) {
    sequence.name = archive.GetArray();
    sequence.characters = archive.GetArray();
  }
  file.notation.sets.resize(archive.Get<uint64_t>());
  for (std::string& set : file.notation.sets) set = archive.GetArray();
  file.notation.symbols = archive.GetArray();
  archive.Get(file.notation.respects_case, file.notation.is_protein);
  RETURN_IF_ERROR(archive.status());
  return Create(std::move(file));
}

absl::Status Alignment::Save(ArchiveWriter& archive) const {
  archive.PutVersion(kArchiveVersion);
  archive.Put(uint64_t{taxa_.size()});
  for (size_t taxon = 0; taxon < taxa_.size(); ++taxon) {
    archive.PutArray(taxa_.name(taxon));
    archive.PutArray(Row(taxon));
  }
  archive.Put(uint64_t{notation_.sets.size()});
  for (const std::string& set : notation_.sets) archive.PutArray(set);
  archive.PutArray(notation_.symbols);
  archive.Put(notation_.respects_case, notation_.is_protein);
  return absl::OkStatus();
}

std::string Alignment::SymbolsIn(const Columns& columns) const {
  std::array<bool, 256> occurs{};
  for (size_t taxon = 0; taxon < taxa_.size(); ++taxon) {
    const std::string_view row = Row(taxon);
    for (const ColumnRange& range : columns) {
      for (size_t column = range.first; column <= range.last; column += range.stride) {
        occurs[static_cast<uint8_t>(row[column])] = true;
      }
    }
  }
  for (size_t set = 0; set < notation_.sets.size(); ++set) {
    for (const uint8_t member : notation_.sets[set])
      occurs[member] |= occurs[Notation::kFirstSet + set];
  }
  std::string symbols;
  for (size_t symbol = 0; symbol < Notation::kFirstSet; ++symbol) {
    if (occurs[symbol]) symbols += static_cast<char>(symbol);
  }
  return symbols;
}

absl::StatusOr<std::shared_ptr<const Patterns>> Alignment::Compress(
    const Alphabet& alphabet, std::span<const Columns> groups) const {
  const absl::MutexLock lock(mutex_);
  const auto kept = std::ranges::find_if(recent_, [&](const Compressed& compressed) {
    return compressed.patterns->alphabet == alphabet &&
           std::ranges::equal(compressed.groups, groups);
  });
  if (kept != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, kept);
  } else {
    if (recent_.size() == kKeptCompressions) recent_.pop_back();
    ASSIGN_OR_RETURN(auto patterns, Patterns::Find(*this, alphabet, groups));
    recent_.push_front({{groups.begin(), groups.end()}, std::move(patterns)});
  }
  return recent_.front().patterns;
}

}  // namespace quern::likelihood
