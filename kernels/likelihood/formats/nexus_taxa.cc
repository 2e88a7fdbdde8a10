#include "kernels/likelihood/formats/nexus_taxa.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "kernels/likelihood/formats/tokens.h"

namespace quern::likelihood {
namespace {

std::string FoldCase(std::string_view label) {
  std::string folded = absl::AsciiStrToLower(label);
  std::ranges::replace(folded, ' ', '_');
  return folded;
}

}  // namespace

NexusLabels::NexusLabels(std::span<const std::string> labels) {
  for (uint32_t index = 0; index < labels.size(); ++index) Add(labels[index], index);
}

void NexusLabels::Add(std::string_view label, uint32_t index) {
  for (uint32_t* owner : {&exact_.try_emplace(label, index).first->second,
                          &folded_.try_emplace(FoldCase(label), index).first->second}) {
    if (*owner != index) *owner = kAmbiguous;
  }
}

std::optional<uint32_t> NexusLabels::Find(std::string_view label) const {
  if (exact_.empty()) return std::nullopt;
  uint32_t index = kAmbiguous;
  if (const auto exact = exact_.find(label); exact != exact_.end()) {
    index = exact->second;
  } else if (const auto folded = folded_.find(FoldCase(label)); folded != folded_.end()) {
    index = folded->second;
  }
  return index == kAmbiguous ? std::nullopt : std::optional(index);
}

absl::Status NexusTaxa::Note(Scanner in, std::string_view block, std::string_view command) {
  const bool starts_list = block == "taxa" ? command == "begin" : command == "taxlabels";
  if (starts_list) lists_.emplace_back();
  if (starts_list || command == "begin") current_ = lists_.size() - 1;
  if (command == "taxlabels") return ReadLabels(in);
  if (block == "taxa" && command == "title") {
    ASSIGN_OR_RETURN(const std::string title, TakeWord(in));
    by_title_[FoldCase(title)] = current_;
  } else if (command == "link" || (block == "taxa" && command == "dimensions")) {
    ASSIGN_OR_RETURN(const std::vector<Setting> settings, ReadSettings(in));
    for (const Setting& setting : settings) {
      if (setting.name == "ntax" && !absl::SimpleAtoi(setting.value, &lists_[current_].count)) {
        return in.ErrorAt(setting.value_start, "expected the number of taxa");
      }
      const auto linked = by_title_.find(FoldCase(setting.value));
      if (setting.name == "taxa" && linked != by_title_.end()) current_ = linked->second;
    }
  }
  return absl::OkStatus();
}

absl::Status NexusTaxa::ReadLabels(Scanner& in) {
  static constexpr Punctuation kEndsLabel(";");
  List& list = lists_[current_];
  list.labels.clear();
  while (!in.AtEnd() && in.Peek() != ';') {
    ASSIGN_OR_RETURN(list.labels.emplace_back(), TakeWord(in, kEndsLabel));
  }
  if (list.count == 0) list.count = list.labels.size();
  // A wrong count, as from an unquoted space in a label, would give taxa the wrong numbers.
  if (list.labels.size() != list.count) list.labels.clear();
  return absl::OkStatus();
}

std::optional<uint32_t> IndexOfNumber(std::string_view word, size_t count) {
  uint32_t number = 0;
  if (!std::ranges::all_of(word, absl::ascii_isdigit) || !absl::SimpleAtoi(word, &number) ||
      number == 0 || number > count) {
    return std::nullopt;
  }
  return number - 1;
}

}  // namespace quern::likelihood
