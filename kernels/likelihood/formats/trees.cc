#include "kernels/likelihood/formats/trees.h"

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "kernels/likelihood/formats/newick.h"
#include "kernels/likelihood/formats/tokens.h"

namespace quern::likelihood {
namespace {

class NexusTreeReader {
 public:
  NexusTreeReader(Scanner& in, const Taxa& taxa, NewickReader& newick)
      : in_(in), taxa_(taxa), newick_(newick) {}

  absl::StatusOr<std::vector<Tree>> Read() {
    RETURN_IF_ERROR(ForEachCommand(in_, [&](std::string_view block, std::string_view command) {
      if (command == "begin") translation_.clear();
      if (block == "trees" && command == "translate") return ReadTranslation();
      if (block == "trees" && (command == "tree" || command == "utree")) return ReadTree();
      return SkipCommand(in_);
    }));
    if (trees_.empty()) return in_.Error("found no TREE in a TREES block");
    return std::move(trees_);
  }

 private:
  absl::Status ReadTranslation() {
    while (!in_.Consume(';')) {
      const size_t start = in_.offset();
      ASSIGN_OR_RETURN(const std::string label, TakeWord(in_));
      ASSIGN_OR_RETURN(const std::string name, TakeWord(in_));
      if (name.empty()) return in_.Expected("a label and a taxon's name");
      const absl::StatusOr<uint32_t> taxon = taxa_.Find(name);
      if (!taxon.ok()) return in_.ErrorAt(start, taxon.status().message());
      if (!translation_.emplace(label, *taxon).second) {
        return in_.ErrorAt(start, absl::StrCat("the label ", Quote(label), " appears twice"));
      }
      if (!in_.Consume(',') && in_.Peek() != ';') return in_.Expected("\",\" or \";\"");
      RETURN_IF_ERROR(SkipFiller(in_));
    }
    return absl::OkStatus();
  }

  absl::Status ReadTree() {
    // The name, which a "*" may precede.
    while (!in_.Consume('=')) {
      const size_t start = in_.offset();
      RETURN_IF_ERROR(TakeWord(in_).status());
      if (in_.offset() == start) return in_.Expected("\"=\" after the tree's name");
    }
    RETURN_IF_ERROR(SkipFiller(in_));
    ASSIGN_OR_RETURN(trees_.emplace_back(), newick_.ReadTree(translation_));
    return absl::OkStatus();
  }

  Scanner& in_;
  const Taxa& taxa_;
  NewickReader& newick_;
  NewickReader::Translation translation_;
  std::vector<Tree> trees_;
};

}  // namespace

absl::StatusOr<std::vector<Tree>> ReadTrees(std::string_view file, const Taxa& taxa,
                                            std::optional<double> default_length) {
  ASSIGN_OR_RETURN(const std::string text, DecodeText("tree", file));
  Scanner in("tree", text);
  NewickReader newick(in, taxa, default_length);
  RETURN_IF_ERROR(SkipFiller(in));
  if (in.ConsumeIgnoringCase("#nexus")) return NexusTreeReader(in, taxa, newick).Read();
  std::vector<Tree> trees;
  do {
    ASSIGN_OR_RETURN(trees.emplace_back(), newick.ReadTree());
    RETURN_IF_ERROR(SkipFiller(in));
  } while (!in.AtEnd());
  return trees;
}

}  // namespace quern::likelihood
