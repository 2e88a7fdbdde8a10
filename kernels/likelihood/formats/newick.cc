#include "kernels/likelihood/formats/newick.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "kernels/likelihood/formats/tokens.h"

namespace quern::likelihood {
namespace {

constexpr Punctuation kPunctuation("(),:;]");

}  // namespace

absl::StatusOr<Tree> NewickReader::ReadTree(const Translation& translation) {
  const size_t start = in_.offset();
  if (in_.Peek() != '(') return in_.Expected("\"(\" to begin a Newick tree");
  Tree tree;
  tree.nodes.reserve(2 * taxa_.size());
  seen_.assign(taxa_.size(), false);
  do {
    RETURN_IF_ERROR(ReadDownToTip(tree, translation));
    RETURN_IF_ERROR(ReadUpToSibling(tree));
  } while (!open_.empty());
  if (!in_.Consume(';') && !in_.AtEnd()) return in_.Expected("\";\" to end the tree");

  if (const auto absent = std::ranges::find(seen_, false); absent != seen_.end()) {
    return in_.ErrorAt(start, absl::StrCat("taxon ", Quote(taxa_.name(absent - seen_.begin())),
                                           " is in the alignment but not in this tree"));
  }
  return tree;
}

absl::Status NewickReader::ReadDownToTip(Tree& tree, const Translation& translation) {
  RETURN_IF_ERROR(SkipFiller(in_));
  while (in_.Consume('(')) {
    RETURN_IF_ERROR(CountNode());
    open_.push_back(0);
    RETURN_IF_ERROR(SkipFiller(in_));
  }
  const size_t start = in_.offset();
  ASSIGN_OR_RETURN(const std::string name, TakeName(in_, kPunctuation));
  if (name.empty()) return in_.Expected("a taxon's name or \"(\"");
  const auto translated = translation.find(name);
  const absl::StatusOr<uint32_t> taxon =
      translated != translation.end() ? translated->second : taxa_.Find(name);
  if (!taxon.ok()) return in_.ErrorAt(start, taxon.status().message());
  if (seen_[*taxon]) {
    return in_.ErrorAt(start, absl::StrCat("taxon ", Quote(taxa_.name(*taxon)), " appears twice"));
  }
  seen_[*taxon] = true;
  tree.nodes.push_back({.taxon = *taxon});
  return CountNode();
}

absl::Status NewickReader::ReadUpToSibling(Tree& tree) {
  while (true) {
    RETURN_IF_ERROR(ReadLength(tree.nodes.back()));
    if (open_.empty()) return absl::OkStatus();
    ++open_.back();
    if (in_.Consume(',')) return absl::OkStatus();
    if (!in_.Consume(')')) return in_.Expected("\",\" or \")\"");
    tree.nodes.push_back({.child_count = open_.back()});
    open_.pop_back();
    RETURN_IF_ERROR(SkipFiller(in_));
    RETURN_IF_ERROR(TakeName(in_, kPunctuation).status());
  }
}

absl::Status NewickReader::ReadLength(Tree::Node& node) {
  RETURN_IF_ERROR(SkipFiller(in_));
  if (!in_.Consume(':')) {
    node.length = default_length_.value_or(0);
    if (default_length_ || open_.empty()) return absl::OkStatus();
    return in_.Expected("\":\" and a branch length, since lengths are not being fitted");
  }
  RETURN_IF_ERROR(SkipFiller(in_));
  const size_t start = in_.offset();
  const std::optional<double> length = in_.TakeNumber();
  if (!length) return in_.Expected("a branch length");
  if (*length < 0) return in_.ErrorAt(start, "this branch length is negative");
  node.length = *length;
  return SkipFiller(in_);
}

absl::Status NewickReader::CountNode() {
  if (++node_count_ <= kMaxNodes) return absl::OkStatus();
  return in_.Error(absl::StrCat("one call takes ", kMaxNodes, " nodes; split the file"));
}

}  // namespace quern::likelihood
