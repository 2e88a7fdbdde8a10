#include "kernels/likelihood/tree.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/errors.h"

namespace quern::likelihood {
namespace {

// IQ-TREE names a sequence by as few words of its FASTA line as are unique, and at most this many.
constexpr int kMaxKeptWords = 4;

std::string Alias(std::string_view name) { return absl::StrReplaceAll(name, {{" ", "_"}}); }

// Some versions of IQ-TREE keep "|" and "/", and some do not.
std::string WithoutBarsAndSlashes(std::string_view name) {
  return absl::StrReplaceAll(name, {{"|", "_"}, {"/", "_"}});
}

std::string AsIqTreeRewrites(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '-' && c != '.'; }, '_');
  return name;
}

}  // namespace

void Tree::KeepTaxaBelow(uint32_t count) {
  std::vector<Node> kept;
  std::vector<bool> has_taxa;  // For each subtree that has no parent yet.
  for (const Node& node : nodes) {
    const auto children = has_taxa.end() - node.child_count;
    const uint32_t left = std::count(children, has_taxa.end(), true);
    has_taxa.erase(children, has_taxa.end());
    has_taxa.push_back(node.child_count == 0 ? node.taxon < count : left > 0);
    if (left == 1 && node.child_count > 1) {
      kept.back().length += node.length;
    } else if (has_taxa.back()) {
      kept.push_back({left, node.taxon, node.length});
    }
  }
  nodes = std::move(kept);
}

absl::StatusOr<Taxa> Taxa::Create(std::vector<std::string> names,
                                  std::span<const uint32_t> deleted) {
  Taxa taxa;
  for (uint32_t place = 0; place < names.size(); ++place) {
    if (!std::ranges::binary_search(deleted, place)) taxa.places_.push_back(place);
  }
  taxa.size_ = taxa.places_.size();
  taxa.places_.insert(taxa.places_.end(), deleted.begin(), deleted.end());

  for (uint32_t taxon = 0; taxon < names.size(); ++taxon) {
    const std::string_view name = names[taxa.places_[taxon]];
    if (!taxa.by_name_.emplace(name, taxon).second) {
      return InvalidInput("alignment", absl::StrCat("taxon ", Quote(name), " appears twice"));
    }
    const auto add = [&](Index& index, const std::string& key) {
      uint32_t& owner = index.try_emplace(key, taxon).first->second;
      if (owner != taxon) owner = kAmbiguous;
    };
    size_t end = name.find_first_of(" \t");
    for (const std::string_view alias : {name, name.substr(0, end)})
      add(taxa.by_alias_, Alias(alias));
    if (const std::string whole = AsIqTreeRewrites(std::string(name)); whole != name) {
      add(taxa.by_rewriting_, whole);
    }
    for (int words = 1; words <= kMaxKeptWords && end != std::string_view::npos; ++words) {
      add(taxa.by_rewriting_, AsIqTreeRewrites(std::string(name.substr(0, end))));
      end = name.find_first_of(" \t", end + 1);
    }
  }
  taxa.listed_ = std::move(names);
  return taxa;
}

absl::StatusOr<uint32_t> Taxa::Find(std::string_view name) const {
  if (const auto exact = by_name_.find(name); exact != by_name_.end()) return exact->second;
  uint32_t taxon = 0;
  if (const auto alias = by_alias_.find(Alias(name)); alias != by_alias_.end()) {
    taxon = alias->second;
  } else if (const auto rewritten = by_rewriting_.find(WithoutBarsAndSlashes(name));
             rewritten != by_rewriting_.end()) {
    taxon = rewritten->second;
  } else {
    return absl::InvalidArgumentError(
        absl::StrCat("taxon ", Quote(name), " is not in the alignment"));
  }
  if (taxon != kAmbiguous) return taxon;
  return absl::InvalidArgumentError(
      absl::StrCat("taxon ", Quote(name), " could be more than one sequence"));
}

}  // namespace quern::likelihood
