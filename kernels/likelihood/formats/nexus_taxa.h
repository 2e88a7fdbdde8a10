#pragma once

// The taxa that a NEXUS file lists, in the order that gives them their numbers.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "base/scanner.h"

namespace quern::likelihood {

// Finds taxa or characters by label. Where no label is exactly the same, NEXUS ignores letter case
// and takes an underscore for a space.
class NexusLabels {
 public:
  NexusLabels() = default;
  explicit NexusLabels(std::span<const std::string> labels);

  void Add(std::string_view label, uint32_t index);
  std::optional<uint32_t> Find(std::string_view label) const;

 private:
  static constexpr uint32_t kAmbiguous = UINT32_MAX;

  absl::flat_hash_map<std::string, uint32_t> exact_;
  absl::flat_hash_map<std::string, uint32_t> folded_;
};

// Follows the TAXA blocks of a file, and the LINK commands that choose among them.
class NexusTaxa {
 public:
  // Call this for every command. It does not move past it.
  absl::Status Note(Scanner in, std::string_view block, std::string_view command);

  // The taxa of the current block. There may be a count but no labels, or neither.
  size_t count() const { return lists_[current_].count; }
  const std::vector<std::string>& labels() const { return lists_[current_].labels; }

 private:
  struct List {
    size_t count = 0;
    std::vector<std::string> labels;
  };

  absl::Status ReadLabels(Scanner& in);

  std::vector<List> lists_{1};
  absl::flat_hash_map<std::string, size_t> by_title_;
  size_t current_ = 0;
};

// The index from 0 for a number from 1 to `count`, such as 11 for "12". Nothing for any other word.
std::optional<uint32_t> IndexOfNumber(std::string_view word, size_t count);

}  // namespace quern::likelihood
