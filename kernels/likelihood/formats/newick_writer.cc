#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "base/work_context.h"
#include "kernels/likelihood/formats/tokens.h"
#include "kernels/likelihood/formats/trees.h"

namespace quern::likelihood {
namespace {

void AppendName(std::string_view name, std::string& text) {
  static constexpr Punctuation kNeedsQuotes("(),:;]'\"");
  if (std::ranges::any_of(name, [](char c) { return kNeedsQuotes.Has(c); })) {
    absl::StrAppend(&text, "'", absl::StrReplaceAll(name, {{"'", "''"}}), "'");
  } else {
    text += name;
  }
}

// For each tip, how many subtrees begin with it.
std::vector<uint32_t> CountOpenings(const Tree& tree) {
  std::vector<uint32_t> openings(tree.nodes.size());
  std::vector<uint32_t> first_tips;  // Of the subtrees that have no parent yet.
  for (uint32_t node = 0; node < tree.nodes.size(); ++node) {
    if (const uint32_t children = tree.nodes[node].child_count; children == 0) {
      first_tips.push_back(node);
    } else {
      first_tips.resize(first_tips.size() - children + 1);
      ++openings[first_tips.back()];
    }
  }
  return openings;
}

}  // namespace

std::string InnerNodeName(size_t index) { return absl::StrCat("Node", index + 1); }

std::string WriteNewick(const Tree& tree, const Taxa& taxa, bool names_inner_nodes) {
  const std::vector<uint32_t> openings = CountOpenings(tree);
  std::string text;
  size_t inner_nodes = 0;
  for (size_t index = 0; index < tree.nodes.size(); ++index) {
    YieldAfter();
    const Tree::Node& node = tree.nodes[index];
    if (node.child_count == 0) {
      if (index > 0) text += ',';
      text.append(openings[index], '(');
      AppendName(taxa.name(node.taxon), text);
    } else {
      absl::StrAppend(&text, ")", names_inner_nodes ? InnerNodeName(inner_nodes++) : "");
    }
    if (index < tree.branch_count()) absl::StrAppend(&text, ":", FormatNumber(node.length));
  }
  return text + ";";
}

}  // namespace quern::likelihood
