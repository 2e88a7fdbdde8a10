// Interprets what a NEXUS file says about the analysis of its matrix, in the order in which MrBayes
// or PAUP would.

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "kernels/likelihood/formats/nexus_commands.h"
#include "kernels/likelihood/formats/tokens.h"

namespace quern::likelihood {
namespace {

// These bound the work, since a short file could otherwise go over a long matrix any number of
// times.
constexpr size_t kMaxVisitsOfEachMember = 100;
constexpr size_t kFreeVisits = 100'000'000;

constexpr Punctuation kEndsGroupName(",;:)");

// Reads "NAME: list, NAME: list". `read` gets a scanner at the name.
absl::Status ForEachGroup(
    Scanner& in, NexusSets& sets,
    absl::FunctionRef<absl::Status(Scanner at, const std::string& name, const Columns&)> read) {
  do {
    RETURN_IF_ERROR(SkipSpaceAndComments(in));
    if (in.Peek() == ';') break;
    const Scanner at = in;
    ASSIGN_OR_RETURN(const std::string name, TakeWord(in, kEndsGroupName));
    if (!in.Consume(':')) return in.Expected("\":\" and a list of columns");
    ASSIGN_OR_RETURN(const NexusSets::List list, sets.ReadList(in));
    RETURN_IF_ERROR(read(at, absl::AsciiStrToLower(name), list.members));
  } while (in.Consume(','));
  return in.Peek() == ';' || in.Peek() == ')' ? absl::OkStatus() : in.Expected("\",\" or \";\"");
}

// The names in "NAME: list, NAME: list", without interpreting the lists.
absl::StatusOr<std::set<std::string>> ReadGroupNames(Scanner in) {
  std::set<std::string> names;
  while (!in.AtEnd() && in.Peek() != ';') {
    ASSIGN_OR_RETURN(const std::string word, TakeWord(in, kEndsGroupName));
    if (in.Peek() == ':') names.insert(absl::AsciiStrToLower(word));
    if (in.Peek() == ':' || in.Peek() == ',' || in.Peek() == ')') in.Take();
  }
  return names;
}

absl::StatusOr<double> ReadWeight(Scanner& in) {
  const size_t start = in.offset();
  const std::optional<double> weight = in.TakeNumber();
  if (weight >= 0 && weight <= Assumptions::kMaxWeight) return *weight;
  return in.ErrorAt(start, absl::StrCat("expected a weight from 0 to ", Assumptions::kMaxWeight));
}

class AssumptionsReader {
 public:
  AssumptionsReader(std::span<const NexusCommand> commands, NexusSets& sets, size_t column_count,
                    std::span<const std::string> taxa)
      : commands_(commands), sets_(sets), column_count_(column_count), taxa_(taxa) {}

  absl::StatusOr<Assumptions> Read() && {
    for (const NexusCommand& command : commands_) {
      const absl::Status status = Interpret(command);
      if (status.ok()) continue;
      return WithContext(status, absl::StrCat("in ", absl::AsciiStrToUpper(command.name)));
    }
    for (const std::vector<bool>* left_out : {&eliminated_, &excluded_}) {
      for (size_t column = 0; column < left_out->size(); ++column) {
        if ((*left_out)[column]) Weights()[column] = 0;
      }
    }
    if (std::ranges::count(result_.weights, 1) == std::ssize(result_.weights)) result_.weights = {};
    for (uint32_t taxon = 0; taxon < deleted_.size(); ++taxon) {
      if (deleted_[taxon]) result_.deleted_taxa.push_back(taxon);
    }
    // BEAST applies any WTSET.
    if (!has_weights_ && !weight_sets_.empty()) {
      Warn(absl::StrCat("the WTSET ", Quote(weight_sets_.begin()->second.name),
                        " is not applied, since no \"*\" before its name makes it the default"));
    }
    result_.genetic_code = absl::StrJoin(genetic_codes_, " and ");
    return std::move(result_);
  }

 private:
  using Definitions = std::map<std::string, Definition>;

  absl::Status Interpret(const NexusCommand& command) {
    const std::string& name = command.name;
    Scanner in = command.in;
    has_analysed_ |= IsAnalysis(name);
    result_.defines_partitions |= name == "charpartition" || name == "partition";
    if (name == "format") return ReadTypes(in);
    if (name == "options" || name == "lset" || name == "prset") return ReadOptions(name, in);
    if (name == "ctype") return NoteCharacterTypes(in);
    if (name == "eliminate") return Mark(in, sets_, column_count_, true, eliminated_);
    if (name == "exset" || name == "wtset" || name == "typeset" || name == "codeset" ||
        name == "codonposset") {
      ASSIGN_OR_RETURN(const Definition definition, Definition::Read(in));
      return Define(name, definition);
    }

    const bool is_of_columns = name == "exclude" || name == "include";
    const bool is_of_taxa = name == "delete" || name == "undelete" || name == "restore";
    const bool is_of_weights = name == "weights" || name == "wts";
    if (!is_of_columns && !is_of_taxa && !is_of_weights && name != "assume")
      return absl::OkStatus();
    if (has_analysed_) {
      Warn("the file runs analyses on different characters or taxa; those of the first are used");
      return absl::OkStatus();
    }
    if (is_of_columns) return Mark(in, sets_, column_count_, name == "exclude", excluded_);
    if (is_of_weights) return ReadWeights(in);
    if (!is_of_taxa) return Assume(in);
    if (!taxon_sets_) RETURN_IF_ERROR(DefineTaxonSets());
    return Mark(in, *taxon_sets_, taxa_.size(), name == "delete", deleted_);
  }

  absl::Status Define(std::string_view command, const Definition& definition) {
    if (command == "exset" || command == "wtset") {
      (command == "exset" ? exclusion_sets_ : weight_sets_)
          .insert_or_assign(absl::AsciiStrToLower(definition.name), definition);
    }
    if (!definition.is_default) return absl::OkStatus();
    if (command == "exset") return ApplyExclusions(definition);
    if (command == "wtset") return ApplyWeights(definition);
    ASSIGN_OR_RETURN(Scanner in, definition.Body());
    if (command == "typeset") return NoteCharacterTypes(in);
    if (command == "codonposset") return ReadCodonPositions(in);
    ASSIGN_OR_RETURN(genetic_codes_, ReadGroupNames(in));
    return absl::OkStatus();
  }

  absl::Status DefineTaxonSets() {
    taxon_sets_.emplace(NexusSets::Of::kTaxa, taxa_.size(), NexusLabels(taxa_));
    for (const NexusCommand& command : commands_) {
      if (command.name != "taxset") continue;
      ASSIGN_OR_RETURN(Definition definition, Definition::Read(command.in));
      taxon_sets_->Define(std::move(definition), command.end);
    }
    return absl::OkStatus();
  }

  template <typename Vector, typename Value>
  absl::Status Fill(const Scanner& in, const Columns& members, Value value, Vector& values) {
    visits_ += CountColumns(members);
    if (visits_ > kFreeVisits + kMaxVisitsOfEachMember * column_count_) {
      return in.Error(absl::StrCat("the commands may go over the matrix ", kMaxVisitsOfEachMember,
                                   " times in all"));
    }
    ForEachColumn(members, [&](size_t member) { values[member] = value; });
    return absl::OkStatus();
  }

  static Columns All(size_t count) { return {{0, static_cast<uint32_t>(count - 1)}}; }

  // Sets `marks` to `mark` for the listed members. With PAUP's "/only", all others get the
  // opposite.
  absl::Status Mark(Scanner& in, NexusSets& sets, size_t count, bool mark,
                    std::vector<bool>& marks) {
    marks.resize(count);
    Columns members;
    do {
      ASSIGN_OR_RETURN(const NexusSets::List list, sets.ReadList(in));
      members.insert(members.end(), list.members.begin(), list.members.end());
    } while (in.Consume(','));
    if (!in.Consume('/') && in.Peek() != ';') return in.Expected("\";\"");
    ASSIGN_OR_RETURN(const std::vector<Setting> options, ReadSettings(in));
    for (const Setting& option : options) {
      if (option.name == "only" && option.is_on())
        RETURN_IF_ERROR(Fill(in, All(count), !mark, marks));
    }
    return Fill(in, members, mark, marks);
  }

  absl::Status ApplyExclusions(const Definition& definition) {
    ASSIGN_OR_RETURN(const NexusSets::List list, sets_.ReadBody(definition));
    excluded_.resize(column_count_);
    RETURN_IF_ERROR(Fill(definition.rest, All(column_count_), false, excluded_));
    return Fill(definition.rest, list.members, true, excluded_);
  }

  std::vector<double>& Weights() {
    result_.weights.resize(column_count_, 1);
    return result_.weights;
  }

  absl::Status ApplyWeights(const Definition& definition) {
    ASSIGN_OR_RETURN(Scanner in, definition.Body());
    has_weights_ = true;
    RETURN_IF_ERROR(Fill(in, All(column_count_), 1.0, Weights()));
    if (!definition.is_vector) return ReadWeights(in);
    // Weights of one digit need no spaces between them.
    const bool is_one_word = Scanner(in).TakeWhile(absl::ascii_isdigit).size() == column_count_;
    Scanner after = in;
    RETURN_IF_ERROR(TakeWord(after).status());
    for (double& weight : Weights()) {
      if (in.Peek() == ';') return in.Expected(absl::StrCat(column_count_, " weights"));
      if (is_one_word && after.Peek() == ';') {
        weight = in.Take() - '0';
      } else {
        ASSIGN_OR_RETURN(weight, ReadWeight(in));
      }
      RETURN_IF_ERROR(SkipSpaceAndComments(in));
    }
    if (in.Peek() == ';') return absl::OkStatus();
    return in.Expected(absl::StrCat("\";\" after ", column_count_, " weights"));
  }

  absl::Status ReadWeights(Scanner& in) {
    return ForEachGroup(
        in, sets_, [&](Scanner at, const std::string&, const Columns& columns) -> absl::Status {
          ASSIGN_OR_RETURN(const double weight, ReadWeight(at));
          RETURN_IF_ERROR(SkipSpaceAndComments(at));
          if (at.Peek() != ':') return at.Expected("\":\" after the weight");
          return Fill(at, columns, weight, Weights());
        });
  }

  // PAUP's way to choose among the EXSETs and WTSETs.
  absl::Status Assume(Scanner& in) {
    ASSIGN_OR_RETURN(const std::vector<Setting> settings, ReadSettings(in));
    for (const Setting& setting : settings) {
      const bool excludes = setting.name == "exset";
      if (!excludes && setting.name != "wtset") continue;
      const Definitions& sets = excludes ? exclusion_sets_ : weight_sets_;
      const auto set = sets.find(absl::AsciiStrToLower(setting.value));
      if (set == sets.end()) {
        return in.ErrorAt(setting.value_start,
                          absl::StrCat("there is no set called ", Quote(setting.value)));
      }
      RETURN_IF_ERROR(excludes ? ApplyExclusions(set->second) : ApplyWeights(set->second));
    }
    return absl::OkStatus();
  }

  absl::Status ReadTypes(Scanner& in) {
    ASSIGN_OR_RETURN(const std::vector<Setting> settings, ReadSettings(in));
    for (const Setting& setting : settings) {
      if (!Abbreviates(setting.name, "datatype")) continue;
      in.Seek(setting.value_start);
      if (in.ConsumeIgnoringCase("mixed")) return ReadMixedTypes(in);
      const DataType type = DataTypeNamed(setting.value);
      if (type != DataType::kUndeclared) {
        result_.types = {type};
      } else {
        Warn(absl::StrCat("the datatype ", Quote(setting.value),
                          " is not known, so no model is checked against it"));
      }
    }
    return absl::OkStatus();
  }

  // Reads a list such as "(standard:1-20,dna:21-140)".
  absl::Status ReadMixedTypes(Scanner& in) {
    RETURN_IF_ERROR(SkipSpaceAndComments(in));
    if (!in.Consume('(')) return in.Expected("\"(\" and the columns of each type");
    result_.types.resize(column_count_);
    return ForEachGroup(
        in, sets_, [&](Scanner at, const std::string& name, const Columns& columns) {
          const DataType type = DataTypeNamed(name);
          if (type != DataType::kUndeclared) return Fill(at, columns, type, result_.types);
          return at.Error(absl::StrCat("data of the type ", Quote(name), " are not supported"));
        });
  }

  // Only codon models need the positions, so a command that cannot be read is ignored.
  absl::Status ReadCodonPositions(Scanner& in) {
    std::vector<uint8_t>& positions = result_.codon_positions;
    positions.resize(column_count_);
    absl::Status status =
        ForEachGroup(in, sets_, [&](Scanner at, const std::string& name, const Columns& columns) {
          const std::optional<uint32_t> index = IndexOfNumber(name, 3);
          return Fill(at, columns, static_cast<uint8_t>(index ? *index + 1 : 0), positions);
        });
    // Making an error's message costs a pass over the text, so only one such command is ignored.
    if (!status.ok() && std::exchange(has_unread_positions_, true)) return status;
    return absl::OkStatus();
  }

  absl::Status ReadOptions(std::string_view command, Scanner& in) {
    if (command != "options") {
      Warn(
          "the file's LSET and PRSET are not applied; models come from the request or a partition");
    }
    ASSIGN_OR_RETURN(const std::vector<Setting> settings, ReadSettings(in));
    for (const Setting& setting : settings) {
      const std::string value = absl::AsciiStrToLower(setting.value);
      if (command == "lset" && setting.name == "code") genetic_codes_.insert(value);
      if (setting.name == "deftype") NoteCharacterType(value);
      if (setting.name == "gapmode" && Abbreviates(value, "newstate")) {
        Warn("GAPMODE=NEWSTATE is for parsimony and is not applied; gaps count as missing");
      }
    }
    return absl::OkStatus();
  }

  absl::Status NoteCharacterTypes(const Scanner& in) {
    ASSIGN_OR_RETURN(const std::set<std::string> types, ReadGroupNames(in));
    for (const std::string& type : types) NoteCharacterType(type);
    return absl::OkStatus();
  }

  void NoteCharacterType(std::string_view type) {
    if (Abbreviates(type, "unordered")) return;
    Warn(
        "the file's types of characters (CTYPE, TYPESET or DEFTYPE) are not applied; ordered ones "
        "need a partition with the model ORDERED");
  }

  void Warn(std::string warning) {
    if (std::ranges::count(result_.warnings, warning) == 0) {
      result_.warnings.push_back(std::move(warning));
    }
  }

  const std::span<const NexusCommand> commands_;
  NexusSets& sets_;
  const size_t column_count_;
  const std::span<const std::string> taxa_;
  std::optional<NexusSets> taxon_sets_;
  Definitions exclusion_sets_;
  Definitions weight_sets_;
  std::set<std::string> genetic_codes_;
  // Each is empty until a command needs it. INCLUDE undoes EXCLUDE, but not ELIMINATE.
  std::vector<bool> eliminated_;
  std::vector<bool> excluded_;
  std::vector<bool> deleted_;
  bool has_weights_ = false;
  bool has_unread_positions_ = false;
  bool has_analysed_ = false;
  size_t visits_ = 0;
  Assumptions result_;
};

}  // namespace

absl::StatusOr<Assumptions> ReadAssumptions(std::span<const NexusCommand> commands,
                                            NexusSets& character_sets, size_t column_count,
                                            std::span<const std::string> taxa) {
  return AssumptionsReader(commands, character_sets, column_count, taxa).Read();
}

}  // namespace quern::likelihood
