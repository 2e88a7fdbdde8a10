#include "kernels/likelihood/data/patterns.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "base/arithmetic.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "kernels/likelihood/data/alignment.h"
#include "kernels/likelihood/machine/layout.h"

namespace quern::likelihood {
namespace {

// Turns characters into codes, giving each set of states a code when it first appears.
class StateEncoder {
 public:
  StateEncoder(const Alignment& alignment, const Alphabet& alphabet)
      : alignment_(alignment), alphabet_(alphabet) {
    for (size_t state = 0; state < alphabet.size(); ++state) {
      states_of_code_.push_back(StateSet{1} << state);
      if (alphabet.kind() == DataKind::kCodon) code_of_codon_[alphabet.CodonOf(state)] = state + 1;
    }
  }

  // `columns` are those of one site.
  absl::Status Code(size_t taxon, std::string_view row, const uint32_t* columns, u8& code) {
    if (alphabet_.kind() == DataKind::kCodon) return CodeCodon(taxon, row, columns, code);
    int& known = code_of_symbol_[static_cast<u8>(row[*columns])];
    if (known == 0) {
      ASSIGN_OR_RETURN(const StateSet states, StatesAt(taxon, row, *columns));
      known = CodeOf(states) + 1;
    }
    code = known - 1;
    return absl::OkStatus();
  }

  const std::vector<StateSet>& states_of_code() const { return states_of_code_; }

 private:
  // As in IQ-TREE, a codon with any ambiguous base counts as missing.
  absl::Status CodeCodon(size_t taxon, std::string_view row, const uint32_t* columns, u8& code) {
    size_t codon = 0;
    bool is_known = true;
    for (const uint32_t column : std::span(columns, 3)) {
      ASSIGN_OR_RETURN(const StateSet bases, StatesAt(taxon, row, column));
      is_known &= std::has_single_bit(bases);
      codon = 4 * codon + std::countr_zero(bases);
    }
    if (is_known && code_of_codon_[codon] == 0) {
      return InvalidInput(
          "alignment",
          absl::StrFormat("taxon %s has %s at column %d, which is a stop codon in genetic code %d",
                          Quote(alignment_.taxa().name(taxon)), SpellCodon(codon), *columns + 1,
                          alphabet_.genetic_code().number));
    }
    code = is_known ? code_of_codon_[codon] - 1 : CodeOf(alphabet_.all());
    return absl::OkStatus();
  }

  absl::StatusOr<StateSet> StatesAt(size_t taxon, std::string_view row, size_t column) const {
    const std::vector<std::string>& sets = alignment_.notation().sets;
    const size_t set = static_cast<u8>(row[column]) - Notation::kFirstSet;
    StateSet states = 0;
    for (const char symbol : set < sets.size() ? sets[set] : row.substr(column, 1)) {
      if (alphabet_.StatesOf(symbol) == 0) {
        return InvalidInput(
            "alignment",
            absl::StrFormat("taxon %s has %s at column %d, which is not %s",
                            Quote(alignment_.taxa().name(taxon)),
                            absl::ascii_isascii(symbol) ? Quote({&symbol, 1}) : "a symbol",
                            column + 1, alphabet_.Describe()));
      }
      states |= alphabet_.StatesOf(symbol);
    }
    return states;
  }

  // There are at most 64 states and 128 sets, so a byte holds every code.
  u8 CodeOf(StateSet states) {
    const size_t code = std::ranges::find(states_of_code_, states) - states_of_code_.begin();
    if (code == states_of_code_.size()) states_of_code_.push_back(states);
    return code;
  }

  const Alignment& alignment_;
  const Alphabet& alphabet_;
  std::vector<StateSet> states_of_code_;
  // Codes plus 1, or 0 for none.
  std::array<int, 256> code_of_symbol_{};
  std::array<int, kCodons> code_of_codon_{};
};

absl::StatusOr<std::vector<uint32_t>> ListColumns(const Columns& ranges, size_t columns_per_site) {
  std::vector<uint32_t> columns;
  ForEachColumn(ranges, [&](size_t column) { columns.push_back(column); });
  if (!std::ranges::is_sorted(columns)) std::ranges::sort(columns);
  if (columns.size() % columns_per_site == 0) return columns;
  return InvalidInput(
      "alignment", absl::StrFormat("the %d columns from %d to %d are not a whole number of codons",
                                   columns.size(), columns.front() + 1, columns.back() + 1));
}

// The codes by site and then taxon, so that each site can be hashed as a string.
absl::StatusOr<HostBuffer> CodeSites(const Alignment& alignment, std::span<const uint32_t> columns,
                                     size_t columns_per_site, StateEncoder& encoder) {
  constexpr size_t kSitesAtOnce = 64;  // Keeps the transposition in cache.
  const size_t taxa = alignment.taxa().size();
  const size_t sites = columns.size() / columns_per_site;
  ASSIGN_OR_RETURN(HostBuffer buffer, HostBuffer::Allocate(sites * taxa));
  const std::span<u8> codes = buffer.As<u8>();
  for (size_t first = 0; first < sites; first += kSitesAtOnce) {
    for (size_t taxon = 0; taxon < taxa; ++taxon) {
      const std::string_view row = alignment.Row(taxon);
      YieldAfter();
      for (size_t site = first; site < std::min(sites, first + kSitesAtOnce); ++site) {
        RETURN_IF_ERROR(encoder.Code(taxon, row, &columns[site * columns_per_site],
                                     codes[site * taxa + taxon]));
      }
    }
  }
  return buffer;
}

// Empirical frequencies. Like IQ-TREE, it divides each ambiguous character among its states in
// proportion to the current estimate, and iterates. Missing codons are left out.
std::vector<double> CountFrequencies(std::span<const u8> cells, const Patterns::Group& group,
                                     const Alphabet& alphabet,
                                     std::span<const StateSet> states_of_code) {
  constexpr int kRounds = 8;
  const size_t taxa = cells.size() / group.site_count();
  std::vector<double> counts(states_of_code.size());
  if (group.weight_of_site.empty()) {
    std::vector<uint64_t> whole_counts(counts.size());
    for (size_t first = 0; first < cells.size(); first += taxa) {
      YieldAfter(1 + taxa / 256);
      for (const u8 code : cells.subspan(first, taxa)) ++whole_counts[code];
    }
    counts.assign(whole_counts.begin(), whole_counts.end());
  }
  for (size_t site = 0; site < group.weight_of_site.size(); ++site) {
    for (const u8 code : cells.subspan(site * taxa, taxa))
      counts[code] += group.weight_of_site[site];
  }
  if (alphabet.kind() == DataKind::kCodon) counts.resize(alphabet.size());
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);

  std::vector<double> estimate(alphabet.size(), 1.0 / alphabet.size());
  for (int round = 0; round < kRounds && total > 0; ++round) {
    std::vector<double> next(alphabet.size());
    for (size_t code = 0; code < counts.size(); ++code) {
      if (counts[code] == 0) continue;
      double allowed = 0;
      for (StateSet left = states_of_code[code]; left != 0; left &= left - 1) {
        allowed += estimate[std::countr_zero(left)];
      }
      for (StateSet left = states_of_code[code]; left != 0; left &= left - 1) {
        const int state = std::countr_zero(left);
        next[state] += counts[code] / total * estimate[state] / allowed;
      }
    }
    estimate = std::move(next);
  }
  return estimate;
}

// Appends the group's patterns to `patterns`, and pads them with empty ones.
void FindDistinct(std::span<const char> sites, size_t taxa, Patterns::Group& group,
                  std::vector<std::string_view>& patterns) {
  group.first_pattern = patterns.size();
  absl::flat_hash_map<std::string_view, uint32_t> known;
  for (size_t at = 0; at < sites.size(); at += taxa) {
    YieldAfter(1 + taxa / 256);
    const auto [entry, is_new] = known.try_emplace({&sites[at], taxa}, known.size());
    if (is_new) patterns.push_back(entry->first);
    group.pattern_of_site.push_back(entry->second);
  }
  group.pattern_count = known.size();
  patterns.resize(RoundUp(patterns.size(), TILE_PATTERNS));
}

void SumWeights(std::span<const StateSet> common_states, Patterns::Group& group,
                std::span<double> pattern_weights) {
  for (size_t site = 0; site < group.pattern_of_site.size(); ++site) {
    pattern_weights[group.first_pattern + group.pattern_of_site[site]] += group.WeightOf(site);
  }
  double constant = 0;
  for (size_t i = group.first_pattern; i < group.first_pattern + group.pattern_count; ++i) {
    group.weight += pattern_weights[i];
    if (std::has_single_bit(common_states[i])) constant += pattern_weights[i];
  }
  group.constant_share = constant / group.weight;
}

}  // namespace

size_t Patterns::Group::tile_count() const {
  return DivideRoundingUp(pattern_count, TILE_PATTERNS);
}

absl::StatusOr<std::shared_ptr<const Patterns>> Patterns::Find(const Alignment& alignment,
                                                               const Alphabet& alphabet,
                                                               std::span<const Columns> groups,
                                                               std::span<const double> weights) {
  const size_t taxa = alignment.taxa().size();
  const size_t width = alphabet.columns_per_site();
  StateEncoder encoder(alignment, alphabet);
  std::vector<Group> found;
  std::vector<HostBuffer> coded;  // The storage that `patterns` points into.
  std::vector<std::string_view> patterns;
  for (const Columns& ranges : groups) {
    ASSIGN_OR_RETURN(const std::vector<uint32_t> columns, ListColumns(ranges, width));
    ASSIGN_OR_RETURN(coded.emplace_back(), CodeSites(alignment, columns, width, encoder));
    Group& group = found.emplace_back();
    for (size_t i = 0; i < columns.size(); i += width) {
      group.column_of_site.push_back(columns[i]);
      if (!weights.empty()) group.weight_of_site.push_back(weights[columns[i]]);
    }
    group.frequencies =
        CountFrequencies(coded.back().As<u8>(), group, alphabet, encoder.states_of_code());
    FindDistinct(coded.back().As<char>(), taxa, group, patterns);
  }
  std::string constant_sites;
  for (size_t state = 0; state < alphabet.size(); ++state) {
    constant_sites.append(taxa, static_cast<char>(state));
  }
  FindDistinct(constant_sites, taxa, found.emplace_back(), patterns);

  const size_t padded = patterns.size();
  ASSIGN_OR_RETURN(HostBuffer codes, HostBuffer::Allocate(taxa * padded));
  ASSIGN_OR_RETURN(HostBuffer pattern_weights, HostBuffer::Allocate(padded * sizeof(double)));
  ASSIGN_OR_RETURN(HostBuffer common_states, HostBuffer::Allocate(padded * sizeof(StateSet)));
  const std::span<u8> rows = codes.As<u8>();
  for (size_t pattern = 0; pattern < padded; ++pattern) {
    YieldAfter(1 + taxa / 32);
    StateSet common = alphabet.all();
    for (size_t taxon = 0; taxon < patterns[pattern].size(); ++taxon) {
      const u8 code = rows[taxon * padded + pattern] = patterns[pattern][taxon];
      common &= encoder.states_of_code()[code];
    }
    common_states.As<StateSet>()[pattern] = common;
  }
  for (Group& group : found) {
    SumWeights(common_states.As<StateSet>(), group, pattern_weights.As<double>());
  }

  ASSIGN_OR_RETURN(HostBuffer code_states, HostBuffer::CopyOf(encoder.states_of_code()));
  Group constants = std::move(found.back());
  found.pop_back();
  return std::shared_ptr<const Patterns>(new Patterns{
      .alphabet = alphabet,
      .states_of_code = encoder.states_of_code(),
      .groups = std::move(found),
      .constants = std::move(constants),
      .padded_count = padded,
      .code_states = ResidentData(std::move(code_states)),
      .codes = ResidentData(std::move(codes)),
      .weights = ResidentData(std::move(pattern_weights)),
      .common_states = ResidentData(std::move(common_states)),
  });
}

}  // namespace quern::likelihood
