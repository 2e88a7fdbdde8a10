#include "kernels/likelihood/alignment.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "base/arithmetic.h"
#include "base/errors.h"
#include "kernels/likelihood/pruning.h"

namespace quern::likelihood {
namespace {

constexpr uint8_t kNotDna = 0xFF;
constexpr uint32_t kArchiveVersion = 1;

using CodeCounts = std::array<uint64_t, MAX_CODES>;

std::array<uint8_t, 256> CodesOfCharacters() {
  std::array<uint8_t, 256> codes{};
  codes.fill(kNotDna);
  for (size_t character = 0; character < codes.size(); ++character) {
    for (uint8_t code = 0; code < MAX_CODES; ++code) {
      if (states_of_code(code) == StatesOf(static_cast<char>(character))) codes[character] = code;
    }
  }
  return codes;
}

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
  if (first.characters.empty() || first.characters.size() > Alignment::kMaxSites) {
    return InvalidInput("alignment",
                        absl::StrFormat("it must have from 1 to %d sites, not %d",
                                        Alignment::kMaxSites, first.characters.size()));
  }
  return absl::OkStatus();
}

// The codes by site and then taxon, so that each column can be hashed as a string.
absl::StatusOr<HostBuffer> CodeColumns(std::span<const Sequence> sequences, CodeCounts& counts) {
  constexpr size_t kSitesAtOnce = 64;  // Keeps the transposition in cache.
  static const std::array<uint8_t, 256> kCodes = CodesOfCharacters();
  const size_t sites = sequences.front().characters.size();
  ASSIGN_OR_RETURN(HostBuffer buffer, HostBuffer::Allocate(sites * sequences.size()));
  const std::span<uint8_t> columns = buffer.As<uint8_t>();
  for (size_t first = 0; first < sites; first += kSitesAtOnce) {
    for (size_t taxon = 0; taxon < sequences.size(); ++taxon) {
      for (size_t site = first; site < std::min(sites, first + kSitesAtOnce); ++site) {
        const char character = sequences[taxon].characters[site];
        const uint8_t code = kCodes[static_cast<uint8_t>(character)];
        if (code == kNotDna) {
          return InvalidInput(
              "alignment",
              absl::StrFormat(
                  "taxon %s has %s at site %d, which is not DNA", Quote(sequences[taxon].name),
                  absl::ascii_isascii(character) ? Quote({&character, 1}) : "a symbol", site + 1));
        }
        columns[site * sequences.size() + taxon] = code;
        ++counts[code];
      }
    }
  }
  return buffer;
}

// Like IQ-TREE, shares each ambiguous cell among its bases in proportion to the current estimate.
Frequencies EstimateFrequencies(const CodeCounts& counts) {
  constexpr int kRounds = 8;
  const double cells = std::accumulate(counts.begin(), counts.end(), 0.0);
  Frequencies estimate = {0.25, 0.25, 0.25, 0.25};
  for (int round = 0; round < kRounds; ++round) {
    Frequencies next = {};
    for (uint32_t code = 0; code < MAX_CODES; ++code) {
      if (counts[code] == 0) continue;
      Frequencies allowed = {};
      for (int state = 0; state < STATES; ++state) {
        if (states_of_code(code) >> state & 1) allowed[state] = estimate[state];
      }
      const double total = std::accumulate(allowed.begin(), allowed.end(), 0.0);
      for (int state = 0; state < STATES; ++state) {
        next[state] += counts[code] / cells * allowed[state] / total;
      }
    }
    estimate = next;
  }
  return estimate;
}

uint32_t CodeCount(const CodeCounts& counts) {
  if (std::accumulate(counts.begin() + CODE_ANY + 1, counts.end(), uint64_t{0}) > 0) {
    return MAX_CODES;
  }
  return counts[CODE_ANY] > 0 ? CODE_ANY + 1 : STATES;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Alignment>> Alignment::Read(std::string_view file) {
  ASSIGN_OR_RETURN(const std::vector<Sequence> sequences, ReadSequences(file));
  return Compress(sequences);
}

absl::StatusOr<std::shared_ptr<const Alignment>> Alignment::Load(ArchiveReader& archive) {
  archive.GetVersion("alignment", kArchiveVersion);
  std::vector<Sequence> sequences(archive.Get<uint64_t>());
  for (Sequence& sequence : sequences) {
    sequence.name = archive.GetArray();
    sequence.characters = archive.GetArray();
  }
  RETURN_IF_ERROR(archive.status());
  return Compress(sequences);
}

// As plain sequences, so that the stored form does not change with the kernels' layout.
absl::Status Alignment::Save(ArchiveWriter& archive) const {
  ASSIGN_OR_RETURN(const std::span<const u8> rows, codes.OnHost<u8>());
  archive.PutVersion(kArchiveVersion);
  archive.Put(uint64_t{taxa.size()});
  std::string characters(site_count(), '\0');
  for (size_t taxon = 0; taxon < taxa.size(); ++taxon) {
    std::ranges::transform(pattern_of_site, characters.begin(), [&](uint32_t pattern) {
      return SymbolOf(states_of_code(rows[taxon * padded_patterns + pattern]));
    });
    archive.PutArray(taxa.name(taxon));
    archive.PutArray(characters);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Alignment>> Alignment::Compress(
    std::span<const Sequence> sequences) {
  RETURN_IF_ERROR(CheckShape(sequences));
  std::vector<std::string> names;
  for (const Sequence& sequence : sequences) names.push_back(sequence.name);
  ASSIGN_OR_RETURN(Taxa taxa, Taxa::Create(std::move(names)));
  CodeCounts counts = {};
  ASSIGN_OR_RETURN(const HostBuffer columns, CodeColumns(sequences, counts));

  std::vector<uint32_t> pattern_of_site(sequences.front().characters.size());
  std::vector<std::string_view> patterns;
  absl::flat_hash_map<std::string_view, uint32_t> known;
  for (size_t site = 0; site < pattern_of_site.size(); ++site) {
    const std::string_view column(&columns.As<char>()[site * taxa.size()], taxa.size());
    const auto [entry, is_new] = known.try_emplace(column, patterns.size());
    if (is_new) patterns.push_back(column);
    pattern_of_site[site] = entry->second;
  }

  const size_t padded = RoundUp(patterns.size(), TILE_PATTERNS);
  ASSIGN_OR_RETURN(HostBuffer codes, HostBuffer::Allocate(taxa.size() * padded));
  ASSIGN_OR_RETURN(HostBuffer weights, HostBuffer::Allocate(padded * sizeof(uint32_t)));
  ASSIGN_OR_RETURN(HostBuffer common_states, HostBuffer::Allocate(padded));
  for (const uint32_t pattern : pattern_of_site) ++weights.As<uint32_t>()[pattern];
  const std::span<char> rows = codes.As<char>();
  for (size_t pattern = 0; pattern < patterns.size(); ++pattern) {
    StateSet common = kAllStates;
    for (size_t taxon = 0; taxon < taxa.size(); ++taxon) {
      rows[taxon * padded + pattern] = patterns[pattern][taxon];
      common &= states_of_code(patterns[pattern][taxon]);
    }
    common_states.As<StateSet>()[pattern] = common;
  }

  return std::shared_ptr<const Alignment>(new Alignment{
      .taxa = std::move(taxa),
      .pattern_of_site = std::move(pattern_of_site),
      .pattern_count = patterns.size(),
      .padded_patterns = padded,
      .code_count = CodeCount(counts),
      .empirical_frequencies = EstimateFrequencies(counts),
      .codes = ResidentData(std::move(codes)),
      .weights = ResidentData(std::move(weights)),
      .common_states = ResidentData(std::move(common_states)),
  });
}

}  // namespace quern::likelihood
