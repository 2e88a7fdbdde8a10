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

namespace quern::formula {

// Each distinct text once, so that a cell holds only an id and a device needs only two tables. Not
// thread-safe while it grows.
class TextPool {
 public:
  TextPool() { Add(""); }
  TextPool(const TextPool&) = delete;
  TextPool& operator=(const TextPool&) = delete;

  // The text cell for `text`.
  double Add(std::string_view text);

  std::string_view text(u32 id) const { return texts_[id]; }
  size_t size() const { return texts_.size(); }
  size_t bytes() const { return bytes_; }

  // For each text, the number that it spells, or #VALUE!.
  std::span<const double> numbers() const { return numbers_; }

  // Spreadsheet order: by the root locale's collation, with accents but without letter case.
  int Compare(u32 a, u32 b) const;

  // For each text so far, a number that compares as it does. Also makes Compare quick for them.
  std::span<const u32> Rank();

  // Adding what Load returns to a new pool, or to an earlier state of this, gives the same ids.
  static std::vector<std::string> Load(ArchiveReader& archive);
  void Save(ArchiveWriter& archive) const;

 private:
  std::deque<std::string> texts_;
  absl::flat_hash_map<std::string_view, u32> ids_;
  std::vector<double> numbers_;
  std::vector<u32> ranks_;
  size_t bytes_ = 0;
};

}  // namespace quern::formula
