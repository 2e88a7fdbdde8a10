#include "kernels/likelihood/formats/trees.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "kernels/likelihood/formats/newick.h"
#include "kernels/likelihood/formats/tokens.h"

namespace quern::likelihood {
namespace {

// The next word, with the filler on both sides of it; empty before punctuation and at the end.
absl::StatusOr<std::string> Word(Scanner& in) {
  RETURN_IF_ERROR(SkipFiller(in));
  ASSIGN_OR_RETURN(std::string word, TakeName(in, ",;="));
  RETURN_IF_ERROR(SkipFiller(in));
  return word;
}

// A file that is still being written has no END, so blocks need not be closed.
class NexusTreeReader {
 public:
  NexusTreeReader(Scanner& in, const Taxa& taxa) : in_(in), taxa_(taxa), newick_(in, taxa) {}

  absl::StatusOr<std::vector<Tree>> Read() {
    while (!in_.AtEnd()) {
      ASSIGN_OR_RETURN(const std::string command, Word(in_));
      RETURN_IF_ERROR(Obey(absl::AsciiStrToLower(command)));
    }
    if (trees_.empty()) return in_.Error("found no TREE in a TREES block");
    return std::move(trees_);
  }

 private:
  absl::Status Obey(std::string_view command) {
    if (command == "begin") {
      ASSIGN_OR_RETURN(const std::string block, Word(in_));
      block_ = absl::AsciiStrToLower(block);
      translation_.clear();
    }
    if (block_ == "trees" && command == "translate") return ReadTranslation();
    if (block_ == "trees" && (command == "tree" || command == "utree")) return ReadTree();
    while (!in_.Consume(';') && !in_.AtEnd()) {
      if (!in_.Consume(',') && !in_.Consume('=')) RETURN_IF_ERROR(Word(in_).status());
    }
    return absl::OkStatus();
  }

  absl::Status ReadTranslation() {
    while (!in_.Consume(';')) {
      const size_t start = in_.offset();
      ASSIGN_OR_RETURN(const std::string label, Word(in_));
      ASSIGN_OR_RETURN(const std::string name, Word(in_));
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
      RETURN_IF_ERROR(Word(in_).status());
      if (in_.offset() == start) return in_.Expected("\"=\" after the tree's name");
    }
    RETURN_IF_ERROR(SkipFiller(in_));
    ASSIGN_OR_RETURN(trees_.emplace_back(), newick_.ReadTree(translation_));
    return absl::OkStatus();
  }

  Scanner& in_;
  const Taxa& taxa_;
  NewickReader newick_;
  std::string block_;
  NewickReader::Translation translation_;
  std::vector<Tree> trees_;
};

}  // namespace

absl::StatusOr<std::vector<Tree>> ReadTrees(std::string_view file, const Taxa& taxa) {
  ASSIGN_OR_RETURN(const std::string text, DecodeText("tree", file));
  Scanner in("tree", text);
  RETURN_IF_ERROR(SkipFiller(in));
  if (in.ConsumeIgnoringCase("#nexus")) return NexusTreeReader(in, taxa).Read();

  NewickReader newick(in, taxa);
  std::vector<Tree> trees;
  do {
    ASSIGN_OR_RETURN(trees.emplace_back(), newick.ReadTree());
    RETURN_IF_ERROR(SkipFiller(in));
  } while (!in.AtEnd());
  return trees;
}

}  // namespace quern::likelihood
