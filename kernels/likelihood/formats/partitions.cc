#include "kernels/likelihood/formats/partitions.h"

#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "kernels/likelihood/formats/tokens.h"

namespace quern::likelihood {
namespace {

// Sets may name other sets, so a short file could otherwise stand for any number of ranges.
constexpr size_t kMaxRanges = 20'000'000;
constexpr Punctuation kEndsSetName(",;={:");

using Partitions = std::vector<PartitionEntry>;

void SkipBlanks(Scanner& in) { in.TakeWhile(absl::ascii_isblank); }

// A model has commas and colons of its own, but only inside braces.
std::string_view TakeLabel(Scanner& in, std::string_view ends) {
  int depth = 0;
  return absl::StripAsciiWhitespace(in.TakeWhile([&](char c) {
    depth += (c == '{') - (c == '}');
    return depth > 0 || !absl::StrContains(ends, c);
  }));
}

absl::StatusOr<uint32_t> ReadColumnNumber(Scanner& in, size_t column_count) {
  SkipBlanks(in);
  const size_t start = in.offset();
  size_t number = column_count;
  if (!in.Consume('.')) {
    const std::string_view digits = in.TakeWhile(absl::ascii_isdigit);
    if (digits.empty()) return in.Expected("a column's number");
    if (!absl::SimpleAtoi(digits, &number) || number == 0 || number > column_count) {
      return in.ErrorAt(start, absl::StrCat("the alignment has columns 1 to ", column_count));
    }
  }
  SkipBlanks(in);
  return number;
}

// Such as 7, 1-100 or 2-.\3.
absl::StatusOr<ColumnRange> ReadRange(Scanner& in, size_t column_count) {
  const size_t start = in.offset();
  ASSIGN_OR_RETURN(const uint32_t first, ReadColumnNumber(in, column_count));
  if (!in.Consume('-')) return ColumnRange{first - 1, first - 1};
  ASSIGN_OR_RETURN(const uint32_t last, ReadColumnNumber(in, column_count));
  if (last < first) return in.ErrorAt(start, "this range ends before it starts");
  ColumnRange range{first - 1, last - 1};
  if (in.Consume('\\') || in.Consume('/')) {
    ASSIGN_OR_RETURN(range.stride, ReadColumnNumber(in, column_count));
  }
  return range;
}

// Each line is "MODEL, name = range, range".
absl::StatusOr<Partitions> ReadRaxml(Scanner& in, size_t column_count) {
  Partitions partitions;
  for (in.SkipWhitespace(); !in.AtEnd(); in.SkipWhitespace()) {
    if (in.Peek() == '#') {
      in.TakeLine();
      continue;
    }
    PartitionEntry& partition = partitions.emplace_back();
    partition.label = TakeLabel(in, ",\n");
    if (!in.Consume(',')) return in.Expected("\",\", as in \"DNA, gene = 1-100\"");
    partition.name = TakeLabel(in, "=\n");
    if (!in.Consume('=')) return in.Expected("\"=\" and the columns");
    do {
      ASSIGN_OR_RETURN(partition.columns.emplace_back(), ReadRange(in, column_count));
      in.TakeWhile([](char c) { return absl::ascii_isblank(c) || c == ',' || c == ';'; });
    } while (!in.AtEnd() && in.Peek() != '\n');
  }
  return partitions;
}

class NexusSetsReader {
 public:
  NexusSetsReader(Scanner& in, size_t column_count) : in_(in), column_count_(column_count) {}

  absl::StatusOr<Partitions> Read() {
    RETURN_IF_ERROR(ForEachCommand(in_, [&](std::string_view, std::string_view command) {
      if (command == "charset") return ReadSet();
      if (command == "charpartition") return ReadScheme(/*has_labels=*/true);
      if (command == "partition") return ReadScheme(/*has_labels=*/false);
      return command == "set" ? ReadChoice() : SkipCommand(in_);
    }));
    if (schemes_.empty()) return std::move(sets_);
    if (schemes_.size() == 1) return std::move(schemes_.begin()->second);
    if (schemes_.contains(chosen_)) return std::move(schemes_[chosen_]);
    return InvalidInput(
        "partitions",
        absl::StrFormat("the file has several schemes, such as %s and "
                        "%s; keep one, or add \"set partition=NAME;\"",
                        Quote(schemes_.begin()->first), Quote(schemes_.rbegin()->first)));
  }

 private:
  absl::StatusOr<std::string> ReadNameAndEquals() {
    in_.Consume('*');
    ASSIGN_OR_RETURN(std::string name, TakeWord(in_));
    if (!in_.Consume('=')) return in_.Expected("\"=\"");
    RETURN_IF_ERROR(SkipFiller(in_));
    return name;
  }

  absl::Status ReadSet() {
    const size_t start = in_.offset();
    PartitionEntry set;
    ASSIGN_OR_RETURN(set.name, ReadNameAndEquals());
    if (set.name.empty()) return in_.ErrorAt(start, "this set has no name");
    Scanner ahead = in_;
    const std::string_view word = ahead.TakeWhile(absl::ascii_isalnum);
    if (!word.empty() && absl::ascii_isalpha(word.front()) && !FindSet(word) &&
        ahead.Consume(',')) {
      set.data_type = word;
      in_ = ahead;
    }
    do {
      RETURN_IF_ERROR(ReadMembers(set));
    } while (in_.Consume(','));
    if (!set_by_name_.emplace(absl::AsciiStrToLower(set.name), sets_.size()).second) {
      return in_.ErrorAt(start, absl::StrCat("the set ", Quote(set.name), " is defined twice"));
    }
    sets_.push_back(std::move(set));
    return in_.Consume(';') ? absl::OkStatus() : in_.Expected("\";\"");
  }

  // "name = LABEL: members, LABEL: members;", or MrBayes's "name = COUNT: members, members;".
  absl::Status ReadScheme(bool has_labels) {
    ASSIGN_OR_RETURN(const std::string name, ReadNameAndEquals());
    Partitions partitions;
    do {
      RETURN_IF_ERROR(SkipFiller(in_));
      PartitionEntry partition;
      if (has_labels || partitions.empty()) {
        const std::string_view label = TakeLabel(in_, ":,;");
        if (!in_.Consume(':')) return in_.Expected("\":\" and a set");
        if (has_labels) partition.label = label;
      }
      RETURN_IF_ERROR(ReadMembers(partition));
      if (in_.Consume('{')) RETURN_IF_ERROR(ReadRate(partition));
      if (partition.name.empty()) partition.name = absl::StrCat(partitions.size() + 1);
      partitions.push_back(std::move(partition));
    } while (in_.Consume(','));
    schemes_[absl::AsciiStrToLower(name)] = std::move(partitions);
    return in_.Consume(';') ? absl::OkStatus() : in_.Expected("\",\" or \";\"");
  }

  absl::Status ReadRate(PartitionEntry& partition) {
    const size_t start = in_.offset();
    partition.rate = in_.TakeNumber();
    if (!(partition.rate >= 1e-6 && partition.rate <= 1e6) || !in_.Consume('}')) {
      return in_.ErrorAt(start, "expected a rate from 1e-6 to 1e6, and \"}\"");
    }
    return SkipFiller(in_);
  }

  // Ranges and the names of earlier sets. A partition without a name takes theirs.
  absl::Status ReadMembers(PartitionEntry& partition) {
    const bool takes_names = partition.name.empty();
    RETURN_IF_ERROR(SkipFiller(in_));
    do {
      Scanner ahead = in_;
      ASSIGN_OR_RETURN(const std::string word, TakeWord(ahead, kEndsSetName));
      if (const PartitionEntry* set = FindSet(word)) {
        range_count_ += set->columns.size();
        if (range_count_ > kMaxRanges) {
          return in_.Error(absl::StrCat("the sets have more than ", kMaxRanges, " ranges"));
        }
        partition.columns.insert(partition.columns.end(), set->columns.begin(), set->columns.end());
        if (!set->data_type.empty()) partition.data_type = set->data_type;
        if (takes_names) absl::StrAppend(&partition.name, partition.name.empty() ? "" : "+", word);
        in_ = ahead;
      } else if (ahead.Peek() == ':') {
        return in_.Error("a set cannot name a file; join the alignments into one");
      } else if (absl::ascii_isalpha(in_.Peek())) {
        return in_.Error(absl::StrCat("there is no set called ", Quote(word)));
      } else {
        ASSIGN_OR_RETURN(partition.columns.emplace_back(), ReadRange(in_, column_count_));
        RETURN_IF_ERROR(SkipFiller(in_));
      }
    } while (!in_.AtEnd() && !absl::StrContains(",;{", in_.Peek()));
    return absl::OkStatus();
  }

  absl::Status ReadChoice() {
    while (!in_.Consume(';') && !in_.AtEnd()) {
      ASSIGN_OR_RETURN(const std::string setting, TakeWord(in_));
      if (in_.Consume(',') || !in_.Consume('=')) continue;
      ASSIGN_OR_RETURN(const std::string value, TakeWord(in_));
      if (absl::EqualsIgnoreCase(setting, "partition")) chosen_ = absl::AsciiStrToLower(value);
    }
    return absl::OkStatus();
  }

  const PartitionEntry* FindSet(std::string_view name) const {
    const auto found = set_by_name_.find(absl::AsciiStrToLower(name));
    return found == set_by_name_.end() ? nullptr : &sets_[found->second];
  }

  Scanner& in_;
  const size_t column_count_;
  Partitions sets_;
  absl::flat_hash_map<std::string, size_t> set_by_name_;
  std::map<std::string, Partitions> schemes_;
  std::string chosen_;
  size_t range_count_ = 0;
};

absl::Status CheckDisjoint(const Partitions& partitions, size_t column_count) {
  std::vector<uint32_t> owners(column_count);  // From 1.
  for (uint32_t index = 0; index < partitions.size(); ++index) {
    for (const ColumnRange& range : partitions[index].columns) {
      for (size_t column = range.first; column <= range.last; column += range.stride) {
        const uint32_t owner = std::exchange(owners[column], index + 1);
        if (owner == 0) continue;
        return InvalidInput(
            "partitions",
            absl::StrFormat("column %d is in %s, and again in %s", column + 1,
                            Quote(partitions[owner - 1].name), Quote(partitions[index].name)));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<PartitionEntry>> ReadPartitions(std::string_view file,
                                                           size_t column_count) {
  ASSIGN_OR_RETURN(const std::string text, DecodeText("partitions", file));
  Scanner in("partitions", text);
  in.SkipWhitespace();
  const bool is_nexus =
      in.ConsumeIgnoringCase("#nexus") || absl::StartsWithIgnoreCase(in.rest(), "begin ");
  ASSIGN_OR_RETURN(Partitions partitions, is_nexus ? NexusSetsReader(in, column_count).Read()
                                                   : ReadRaxml(in, column_count));
  if (partitions.empty() || partitions.size() > kMaxPartitions) {
    return InvalidInput("partitions", absl::StrFormat("there must be from 1 to %d, not %d",
                                                      kMaxPartitions, partitions.size()));
  }
  RETURN_IF_ERROR(CheckDisjoint(partitions, column_count));
  return partitions;
}

}  // namespace quern::likelihood
