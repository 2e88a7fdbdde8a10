#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/archive.h"
#include "kernels/formula/cells/cell.h"
#include "kernels/formula/cells/locale.h"

namespace quern::formula {

// The same for texts that differ only in letter case.
std::string FoldCase(std::string_view text);

// Spreadsheet order of two folded texts: the root locale's collation, with accents.
int CollateFolded(std::string_view a, std::string_view b);

// As ArchiveReader::GetArray, but a size that is nonsense only runs into the archive's end.
std::string LoadText(ArchiveReader& archive);

// Each distinct text once, so that a cell holds only an id. Facts about a text are worked out when
// they are first needed, so it is thread-safe only after Study and until it grows.
class TextPool {
 public:
  // The dates that texts spell count from `epoch` days after 30 December 1899. With 0 they are as
  // in Excel's usual system.
  explicit TextPool(int epoch = 0, Locale locale = {}) : epoch_(epoch), locale_(locale) {
    Facts(content_of(Add("")));
  }
  TextPool(const TextPool&) = delete;
  TextPool& operator=(const TextPool&) = delete;

  // The text cell for `text`.
  double Add(std::string_view text);

  std::string_view text(u32 id) const { return texts_[id]; }
  std::string_view folded_text(u32 id) { return folded_[Facts(id).folded]; }
  int epoch() const { return epoch_; }
  const Locale& locale() const { return locale_; }
  size_t size() const { return texts_.size(); }
  size_t bytes() const { return texts_.bytes() + folded_.bytes(); }

  const TextFacts& Facts(u32 id);
  int Collate(u32 a, u32 b);
  // Whether any text would convert to another number in that locale.
  bool ReadsDifferentlyIn(const Locale& other) const;

  // The facts of every text so far. Ranks take a sort, and make Collate quick.
  std::span<const TextFacts> Study(bool with_ranks);

  // Adding what Load returns to a new pool, or to an earlier state of this, gives the same ids.
  static std::vector<std::string> Load(ArchiveReader& archive);
  void Save(ArchiveWriter& archive) const;

 private:
  class Strings {
   public:
    u32 Add(std::string_view text);
    std::string_view operator[](u32 id) const { return strings_[id]; }
    size_t size() const { return strings_.size(); }
    size_t bytes() const { return bytes_; }

   private:
    std::deque<std::string> strings_;
    absl::flat_hash_map<std::string_view, u32> ids_;
    size_t bytes_ = 0;
  };

  void Rank();

  int epoch_;
  Locale locale_;
  Strings texts_;
  Strings folded_;
  std::vector<TextFacts> facts_;
  size_t studied_ = 0;  // These two count texts, from the first.
  size_t ranked_ = 0;
};

// Gives the texts of other pools their ids in one.
class TextMerger {
 public:
  explicit TextMerger(TextPool& pool) : pool_(pool) {}

  // The cell for each id of `other`; empty if they all keep their ids.
  std::span<const double> CellsFor(const TextPool& other);

 private:
  TextPool& pool_;
  absl::flat_hash_map<const TextPool*, std::vector<double>> translations_;
};

}  // namespace quern::formula
