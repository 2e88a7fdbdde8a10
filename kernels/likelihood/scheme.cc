#include "kernels/likelihood/scheme.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "kernels/likelihood/model/model_string.h"

namespace quern::likelihood {
namespace {

// What a partition file may say instead of a model, and the model that it then means.
constexpr std::pair<std::string_view, std::string_view> kDataTypes[] = {
    {"DNA", "GTR+G"},  {"DNAX", "GTR+FO+G"}, {"NT", "GTR+G"},   {"AA", "LG+G"},  {"PROT", "LG+G"},
    {"BIN", "GTR2+G"}, {"MULTI", "MK+G"},    {"MORPH", "MK+G"}, {"CODON", "GY"},
};

// A partition's model, and the data that it needs.
struct Choice {
  std::string model;
  DataNeeded data;
  int genetic_code;
};

// Takes the 5 from "CODON5".
std::string TakeGeneticCode(std::string_view word, int& genetic_code) {
  const std::string type = absl::AsciiStrToUpper(word);
  std::string_view number = type;
  return absl::ConsumePrefix(&number, "CODON") && absl::SimpleAtoi(number, &genetic_code) ? "CODON"
                                                                                          : type;
}

absl::StatusOr<Choice> ChooseModel(const PartitionEntry& entry, const Scheme::Options& options) {
  Choice choice{.model = entry.label, .genetic_code = options.genetic_code};
  const std::string declared = TakeGeneticCode(entry.data_type, choice.genetic_code);
  const std::string label = TakeGeneticCode(entry.label, choice.genetic_code);
  const auto* type = std::ranges::find(kDataTypes, label.empty() ? declared : label,
                                       &std::pair<std::string_view, std::string_view>::first);
  const bool is_plain_word = entry.label.find_first_of("+{") == std::string::npos;
  if (type != std::end(kDataTypes)) {
    // The request's model only serves data of its own kind.
    choice.model = type->second;
    if (!options.model.empty()) {
      ASSIGN_OR_RETURN(const DataNeeded wanted, DataNeededBy(choice.model, {}));
      ASSIGN_OR_RETURN(const DataNeeded offered, DataNeededBy(options.model, options.matrices));
      const bool reads_dna = wanted.kind == DataKind::kDna && offered.kind == DataKind::kCodon;
      if (offered.kind == wanted.kind || reads_dna) choice.model = options.model;
    }
  } else if (is_plain_word && !Family::KindOf(entry.label, options.matrices)) {
    // RAxML writes LGF for LG+F.
    const std::string_view stem = absl::StripSuffix(label, "F");
    if (Family::KindOf(stem, {}) == DataKind::kProtein) {
      choice.model = absl::StrCat(stem, "+F");
    } else if (!options.model.empty() || entry.label.empty()) {
      choice.model = options.model;
    }
  }
  if (choice.model.empty()) return InvalidInput("model", "none is given");
  ASSIGN_OR_RETURN(choice.data, DataNeededBy(choice.model, options.matrices));
  return choice;
}

std::string_view MorphologySymbols(const Alignment& alignment) {
  const std::string& declared = alignment.notation().symbols;
  return declared.empty() ? kMorphologySymbols : declared;
}

// As in IQ-TREE, all partitions under MK have the states up to the highest that any of them uses.
size_t CountMorphologyStates(const Alignment& alignment, const Columns& columns) {
  const Alphabet all =
      Alphabet::Morphology(MorphologySymbols(alignment), alignment.notation().respects_case);
  StateSet used = 0b11;
  for (const char symbol : alignment.SymbolsIn(columns)) {
    if (std::has_single_bit(all.StatesOf(symbol))) used |= all.StatesOf(symbol);
  }
  return std::bit_width(used);
}

absl::StatusOr<Alphabet> AlphabetFor(const Choice& choice, const Alignment& alignment,
                                     size_t morphology_states) {
  if (choice.data.kind == DataKind::kDna) return Alphabet::Dna();
  if (choice.data.kind == DataKind::kProtein) return Alphabet::Protein();
  if (choice.data.kind == DataKind::kBinary) return Alphabet::Binary();
  if (choice.data.kind == DataKind::kCodon) {
    ASSIGN_OR_RETURN(const GeneticCode code, GeneticCode::Find(choice.genetic_code));
    return Alphabet::Codons(code);
  }
  const size_t states = choice.data.states > 0 ? choice.data.states : morphology_states;
  return Alphabet::Morphology(MorphologySymbols(alignment).substr(0, states),
                              alignment.notation().respects_case);
}

// Every base is also the letter of an amino acid, so the wrong model would go unnoticed.
absl::Status CheckIsNotDna(const Partition& partition, const Alignment& alignment) {
  constexpr size_t kTellingCells = 50;
  const Alphabet& alphabet = partition.patterns->alphabet;
  if (alphabet.kind() != DataKind::kProtein || alignment.notation().is_protein ||
      partition.group->site_count() < kTellingCells) {
    return absl::OkStatus();
  }
  double bases = 0;
  for (const char base : std::string_view("ACGTN")) {
    bases += partition.group->frequencies[std::countr_zero(alphabet.StatesOf(base))];
  }
  if (bases < 0.95) return absl::OkStatus();
  return InvalidInput("model", "it is for proteins, but the sequences are DNA");
}

absl::Status CheckAllSitesVary(const Partition& partition) {
  const Patterns::Group& group = *partition.group;
  ASSIGN_OR_RETURN(const auto common_states, partition.patterns->common_states.OnHost<StateSet>());
  for (size_t site = 0; site < group.site_count(); ++site) {
    if (common_states[group.first_pattern + group.pattern_of_site[site]] == 0) continue;
    return InvalidInput("alignment", absl::StrCat("column ", group.column_of_site[site] + 1,
                                                  " does not vary, which +ASC rules out"));
  }
  return absl::OkStatus();
}

class SchemeBuilder {
 public:
  SchemeBuilder(std::shared_ptr<const Alignment> alignment, const Scheme::Options& options)
      : options_(options), scheme_{.alignment = std::move(alignment), .linkage = options.linkage} {}

  absl::StatusOr<std::shared_ptr<const Scheme>> Build() && {
    const size_t columns = scheme_.alignment->column_count();
    entries_ = {{.columns = {{0, static_cast<uint32_t>(columns - 1)}}}};
    if (options_.partition_file) {
      ASSIGN_OR_RETURN(entries_, ReadPartitions(*options_.partition_file, columns));
    }
    scheme_.partitions.resize(entries_.size());
    for (size_t i = 0; i < entries_.size(); ++i) {
      absl::StatusOr<Choice> choice = ChooseModel(entries_[i], options_);
      RETURN_IF_ERROR(InPartition(i, choice.status()));
      choices_.push_back(*std::move(choice));
    }
    RETURN_IF_ERROR(FindPatterns());
    for (size_t i = 0; i < entries_.size(); ++i) RETURN_IF_ERROR(InPartition(i, ReadModel(i)));
    RETURN_IF_ERROR(SetRates());
    return std::make_shared<Scheme>(std::move(scheme_));
  }

 private:
  absl::Status InPartition(size_t index, const absl::Status& status) const {
    if (status.ok() || !options_.partition_file) return status;
    return WithContext(status, absl::StrCat("in partition ", Quote(entries_[index].name)));
  }

  // Partitions with one alphabet share their patterns' memory, so they can share a launch.
  absl::Status FindPatterns() {
    const Alignment& alignment = *scheme_.alignment;
    Columns morphology;
    std::map<std::tuple<DataKind, size_t, int>, std::vector<size_t>> by_alphabet;
    for (size_t i = 0; i < entries_.size(); ++i) {
      const auto [kind, states] = choices_[i].data;
      const bool is_morphology = kind == DataKind::kMorphology;
      by_alphabet[{kind, is_morphology ? states : 0,
                   kind == DataKind::kCodon ? choices_[i].genetic_code : 0}]
          .push_back(i);
      if (is_morphology && states == 0) {
        morphology.insert(morphology.end(), entries_[i].columns.begin(), entries_[i].columns.end());
      }
    }
    const size_t states = morphology.empty() ? 0 : CountMorphologyStates(alignment, morphology);
    for (const auto& [key, members] : by_alphabet) {
      ASSIGN_OR_RETURN(const Alphabet alphabet,
                       AlphabetFor(choices_[members[0]], alignment, states));
      std::vector<Columns> groups;
      for (const size_t member : members) groups.push_back(std::move(entries_[member].columns));
      ASSIGN_OR_RETURN(const std::shared_ptr<const Patterns> patterns,
                       alignment.Compress(alphabet, groups));
      for (size_t i = 0; i < members.size(); ++i) {
        scheme_.partitions[members[i]] = {entries_[members[i]].name, patterns,
                                          &patterns->groups[i]};
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadModel(size_t index) {
    Partition& partition = scheme_.partitions[index];
    if (entries_[index].data_type.empty())
      RETURN_IF_ERROR(CheckIsNotDna(partition, *scheme_.alignment));
    ASSIGN_OR_RETURN(partition.spec, ParseModel(choices_[index].model, partition.patterns->alphabet,
                                                partition.group->frequencies, options_.matrices));
    if (partition.spec.omits_constant_sites) RETURN_IF_ERROR(CheckAllSitesVary(partition));
    partition.free_count = partition.spec.Coordinates().size();
    ASSIGN_OR_RETURN(partition.model, Model::Build(partition.spec));
    return absl::OkStatus();
  }

  // Rates in the file count as they stand, and only under proportional linkage.
  absl::Status SetRates() {
    if (options_.linkage != Linkage::kProportional) return absl::OkStatus();
    const auto lacking = std::ranges::find_if(entries_, [](auto& entry) { return !entry.rate; });
    if (std::ranges::none_of(entries_, [](auto& entry) { return entry.rate.has_value(); })) {
      scheme_.has_free_rates = entries_.size() > 1;
    } else if (lacking != entries_.end()) {
      return InvalidInput("partitions",
                          absl::StrCat(Quote(lacking->name), " has no rate, though others do"));
    }
    for (size_t i = 0; i < entries_.size(); ++i)
      scheme_.partitions[i].rate = entries_[i].rate.value_or(1);
    return absl::OkStatus();
  }

  const Scheme::Options& options_;
  Scheme scheme_;
  std::vector<PartitionEntry> entries_;
  std::vector<Choice> choices_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Scheme>> Scheme::Create(
    std::shared_ptr<const Alignment> alignment, const Options& options) {
  RETURN_IF_ERROR(GeneticCode::Find(options.genetic_code).status());
  return SchemeBuilder(std::move(alignment), options).Build();
}

size_t Scheme::site_count() const {
  size_t sites = 0;
  for (const Partition& partition : partitions) sites += partition.group->site_count();
  return sites;
}

bool Scheme::has_free_parameters() const {
  return has_free_rates || std::ranges::any_of(partitions, &Partition::free_count);
}

}  // namespace quern::likelihood
