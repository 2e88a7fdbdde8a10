#include "kernels/likelihood/tree.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/errors.h"

namespace quern::likelihood {
namespace {

std::string Alias(std::string_view name) { return absl::StrReplaceAll(name, {{" ", "_"}}); }

}  // namespace

absl::StatusOr<Taxa> Taxa::Create(std::vector<std::string> names) {
  Taxa taxa;
  for (uint32_t taxon = 0; taxon < names.size(); ++taxon) {
    const std::string_view name = names[taxon];
    if (!taxa.by_name_.emplace(name, taxon).second) {
      return InvalidInput("alignment", absl::StrCat("taxon ", Quote(name), " appears twice"));
    }
    for (const std::string_view alias : {name, name.substr(0, name.find_first_of(" \t"))}) {
      uint32_t& owner = taxa.by_alias_.try_emplace(Alias(alias), taxon).first->second;
      if (owner != taxon) owner = kAmbiguous;
    }
  }
  taxa.names_ = std::move(names);
  return taxa;
}

absl::StatusOr<uint32_t> Taxa::Find(std::string_view name) const {
  if (const auto exact = by_name_.find(name); exact != by_name_.end()) return exact->second;
  const auto alias = by_alias_.find(Alias(name));
  if (alias != by_alias_.end() && alias->second != kAmbiguous) return alias->second;
  return absl::InvalidArgumentError(absl::StrCat(
      "taxon ", Quote(name),
      alias == by_alias_.end() ? " is not in the alignment" : " could be more than one sequence"));
}

}  // namespace quern::likelihood
