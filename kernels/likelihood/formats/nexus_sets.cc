#include "kernels/likelihood/formats/nexus_sets.h"

#include <algorithm>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/likelihood/formats/tokens.h"

namespace quern::likelihood {
namespace {

// A name may have dashes and slashes in it, which otherwise belong to a range or start an option.
constexpr Punctuation kEndsLongName(",;={:");
constexpr Punctuation kEndsShortName(",;={:)/\\-");
constexpr Punctuation kEndsNameBeforeOption(",;={:)/");

void SkipBlanks(Scanner& in) { in.TakeWhile(absl::ascii_isblank); }

absl::StatusOr<uint32_t> ReadNumber(Scanner& in, size_t count, std::string_view noun) {
  SkipBlanks(in);
  const size_t start = in.offset();
  size_t number = count;
  if (!in.Consume('.')) {
    const std::string_view digits = in.TakeWhile(absl::ascii_isdigit);
    if (digits.empty()) return in.Expected(noun == "taxa" ? "a taxon" : "a column's number");
    if (!absl::SimpleAtoi(digits, &number) || number == 0 || number > count) {
      return in.ErrorAt(start, absl::StrCat("the alignment has ", noun, " 1 to ", count));
    }
  }
  SkipBlanks(in);
  return number - 1;
}

absl::StatusOr<ColumnRange> ReadRangeOf(Scanner& in,
                                        absl::FunctionRef<absl::StatusOr<uint32_t>()> read_end) {
  const size_t start = in.offset();
  ASSIGN_OR_RETURN(const uint32_t first, read_end());
  if (!in.Consume('-')) return ColumnRange{first, first};
  ASSIGN_OR_RETURN(const uint32_t last, read_end());
  if (last < first) return in.ErrorAt(start, "this range ends before it starts");
  ColumnRange range{first, last};
  Scanner ahead = in;
  if (!ahead.Consume('\\') && !ahead.Consume('/')) return range;
  SkipBlanks(ahead);
  // PAUP's "/only" may follow a range.
  if (in.Peek() == '/' && absl::ascii_isalpha(ahead.Peek())) return range;
  in = ahead;
  if (!absl::SimpleAtoi(in.TakeWhile(absl::ascii_isdigit), &range.stride) || range.stride == 0) {
    return in.ErrorAt(ahead.offset(), "expected a step above 0");
  }
  SkipBlanks(in);
  return range;
}

}  // namespace

absl::StatusOr<ColumnRange> ReadRange(Scanner& in, size_t count) {
  return ReadRangeOf(in, [&] { return ReadNumber(in, count, "columns"); });
}

absl::StatusOr<Definition> Definition::Read(Scanner in) {
  static constexpr Punctuation kEndsName(";=(");
  Definition definition{.is_default = in.Consume('*'), .rest = in};
  RETURN_IF_ERROR(SkipSpaceAndComments(in));
  while (!in.AtEnd() && in.Peek() != '=' && in.Peek() != ';') {
    if (in.Peek() != '(') {
      ASSIGN_OR_RETURN(const std::string word, TakeWord(in, kEndsName));
      absl::StrAppend(&definition.name, definition.name.empty() ? "" : " ", word);
      continue;
    }
    ASSIGN_OR_RETURN(const std::string group, TakeParentheses(in));
    const auto has = [&](std::string_view word) {
      return absl::StrContainsIgnoreCase(group, word);
    };
    definition.is_vector |= has("vector");
    // Anything but options belongs to the name, as in COI(1).
    if (!has("vector") && !has("standard") && !has("tokens") && !has("=")) definition.name += group;
  }
  definition.rest = in;
  return definition;
}

absl::StatusOr<Scanner> Definition::Body() const {
  Scanner in = rest;
  if (!in.Consume('=')) return in.Expected("\"=\"");
  RETURN_IF_ERROR(SkipSpaceAndComments(in));
  return in;
}

void NexusSets::Define(Definition definition, size_t end) {
  const auto [first, is_new] = by_name_.emplace(absl::AsciiStrToLower(definition.name), size());
  sets_.push_back({std::move(definition), end, /*is_repeated=*/!is_new});
  if (!is_new) sets_[first->second].is_repeated = true;
}

std::optional<size_t> NexusSets::Find(std::string_view name, size_t offset) const {
  const auto found = by_name_.find(absl::AsciiStrToLower(name));
  if (name.empty() || found == by_name_.end() || sets_[found->second].end > offset) {
    return std::nullopt;
  }
  return found->second;
}

absl::StatusOr<const NexusSets::List*> NexusSets::Get(size_t index, size_t depth) {
  Set& set = sets_[index];
  if (set.list) return &*set.list;
  const Definition& definition = set.definition;
  if (definition.name.empty()) return definition.rest.Error("this set has no name");
  if (set.is_repeated) {
    return definition.rest.Error(
        absl::StrCat("the set ", Quote(definition.name), " is defined twice"));
  }
  if (depth == kMaxDepth) {
    return definition.rest.Error(absl::StrCat("sets may name each other ", kMaxDepth, " deep"));
  }
  ASSIGN_OR_RETURN(set.list, ReadBody(definition, depth + 1));
  set.list->name = definition.name;
  return &*set.list;
}

absl::StatusOr<NexusSets::List> NexusSets::ReadBody(const Definition& definition, size_t depth) {
  ASSIGN_OR_RETURN(Scanner in, definition.Body());
  if (definition.is_vector) return ReadVector(in);
  List whole;
  if (of_ == Of::kColumns) RETURN_IF_ERROR(ReadPrefixes(in, whole));
  do {
    ASSIGN_OR_RETURN(const List part, ReadList(in, depth));
    whole.members.insert(whole.members.end(), part.members.begin(), part.members.end());
    if (!part.data_type.empty()) whole.data_type = part.data_type;
  } while (in.Consume(','));
  if (in.Peek() != ';') return in.Expected("\";\"");
  return whole;
}

// IQ-TREE's "FILE: TYPE, columns".
absl::Status NexusSets::ReadPrefixes(Scanner& in, List& list) {
  Scanner ahead = in;
  ASSIGN_OR_RETURN(const std::string file, TakeWord(ahead, kEndsLongName));
  if (!file.empty() && ahead.Consume(':')) {
    if (!file_.empty() && file != file_) {
      return in.Error("the sets name more than one file; join the alignments into one");
    }
    file_ = file;
    in = ahead;
    RETURN_IF_ERROR(SkipSpaceAndComments(in));
  }
  ahead = in;
  const std::string_view word = ahead.TakeWhile(absl::ascii_isalnum);
  if (!word.empty() && absl::ascii_isalpha(word.front()) && !Find(word, in.offset()) &&
      !labels_.Find(word) && ahead.Consume(',')) {
    list.data_type = word;
    in = ahead;
  }
  return absl::OkStatus();
}

absl::StatusOr<NexusSets::List> NexusSets::ReadVector(Scanner& in) const {
  List list;
  for (uint32_t member = 0; member < count_; ++member) {
    if (in.Consume('1')) {
      AppendColumn(member, list.members);
    } else if (!in.Consume('0')) {
      return in.Expected(absl::StrCat("0 or 1, ", count_, " times"));
    }
    RETURN_IF_ERROR(SkipSpaceAndComments(in));
  }
  if (in.Peek() != ';') return in.Expected(absl::StrCat("\";\" after ", count_, " values"));
  return list;
}

absl::StatusOr<NexusSets::List> NexusSets::ReadList(Scanner& in, size_t depth) {
  List list;
  RETURN_IF_ERROR(SkipSpaceAndComments(in));
  while (!in.AtEnd() && !absl::StrContains(",;{)/", in.Peek())) {
    ASSIGN_OR_RETURN(const bool is_set, ReadSetName(in, depth, list));
    if (is_set) continue;
    ASSIGN_OR_RETURN(list.members.emplace_back(), ReadRangeOf(in, [&] { return ReadMember(in); }));
    RETURN_IF_ERROR(SkipSpaceAndComments(in));
  }
  return list;
}

absl::StatusOr<bool> NexusSets::ReadSetName(Scanner& in, size_t depth, List& list) {
  for (const Punctuation* punctuation : {&kEndsLongName, &kEndsNameBeforeOption}) {
    Scanner ahead = in;
    ASSIGN_OR_RETURN(const std::string word, TakeWord(ahead, *punctuation));
    if (const std::optional<size_t> index = Find(word, in.offset())) {
      ASSIGN_OR_RETURN(const List* set, Get(*index, depth));
      range_count_ += set->members.size();
      if (range_count_ > kMaxRanges) {
        return in.Error(absl::StrCat("the sets have more than ", kMaxRanges, " ranges"));
      }
      list.members.insert(list.members.end(), set->members.begin(), set->members.end());
      if (!set->data_type.empty()) list.data_type = set->data_type;
      absl::StrAppend(&list.name, list.name.empty() ? "" : "+", word);
    } else if ((word == "*" || absl::EqualsIgnoreCase(word, "all")) && !labels_.Find(word)) {
      list.members.push_back({0, static_cast<uint32_t>(count_ - 1)});
    } else {
      continue;
    }
    in = ahead;
    return true;
  }
  return false;
}

absl::StatusOr<uint32_t> NexusSets::ReadMember(Scanner& in) const {
  RETURN_IF_ERROR(SkipSpaceAndComments(in));
  Scanner after_word = in;
  ASSIGN_OR_RETURN(const std::string word, TakeWord(after_word, kEndsShortName));
  const bool is_number = word == "." || std::ranges::all_of(word, absl::ascii_isdigit);
  // Taxa often have numbers for names, so their labels are tried first. Characters hardly ever do.
  if (!is_number || of_ == Of::kTaxa) {
    for (const Punctuation* punctuation : {&kEndsNameBeforeOption, &kEndsShortName}) {
      Scanner ahead = in;
      ASSIGN_OR_RETURN(const std::string label, TakeWord(ahead, *punctuation));
      const std::optional<uint32_t> member = labels_.Find(label);
      if (!member || label.empty()) continue;
      in = ahead;
      return *member;
    }
  }
  if (is_number) return ReadNumber(in, count_, of_ == Of::kTaxa ? "taxa" : "columns");
  return in.Error(absl::StrCat(of_ == Of::kTaxa ? "there is no taxon or set" : "there is no set",
                               " called ", Quote(word)));
}

}  // namespace quern::likelihood
