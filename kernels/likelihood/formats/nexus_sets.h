#pragma once

// Reads the lists of characters or taxa in NEXUS commands, and the named sets that they refer to.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "base/scanner.h"
#include "kernels/likelihood/formats/columns.h"
#include "kernels/likelihood/formats/nexus_taxa.h"

namespace quern::likelihood {

// A command of the form "[*] NAME [(OPTIONS)] = BODY;".
struct Definition {
  // `in` stands after the command's name.
  static absl::StatusOr<Definition> Read(Scanner in);

  // The scanner after the "=", or an error if there is none.
  absl::StatusOr<Scanner> Body() const;

  std::string name;
  bool is_default = false;
  bool is_vector = false;  // The body has a value for each character.
  Scanner rest;            // At the "=".
};

// Reads a range such as 7, 1-100 or 2-.\3, where "." is the last of `count` columns.
absl::StatusOr<ColumnRange> ReadRange(Scanner& in, size_t count);

// The CHARSETs or the TAXSETs of a file. A set is read when it is first used, so a fault in one
// that nothing uses does no harm.
class NexusSets {
 public:
  static constexpr size_t kMaxDepth = 100;
  // Sets may name other sets, so a short file could otherwise stand for any number of ranges.
  static constexpr size_t kMaxRanges = 20'000'000;

  enum class Of : uint8_t { kColumns, kTaxa };

  struct List {
    Columns members;
    // The names of the sets that it refers to, joined by "+". A set's own list has that set's name.
    std::string name;
    // What IQ-TREE lets stand before a set's columns, such as "CODON5".
    std::string data_type;
  };

  NexusSets(Of of, size_t count, NexusLabels labels)
      : of_(of), count_(count), labels_(std::move(labels)) {}

  // `end` is the offset after the command. The set's name is only known from there on.
  void Define(Definition definition, size_t end);
  size_t size() const { return sets_.size(); }
  absl::StatusOr<const List*> Get(size_t index, size_t depth = 0);

  // Numbers, labels, ranges of them, sets and ALL, up to one of ",;{)/". There may be none.
  absl::StatusOr<List> ReadList(Scanner& in, size_t depth = 0);
  // The whole body of a definition: lists between commas, or a vector of 0 and 1.
  absl::StatusOr<List> ReadBody(const Definition& definition, size_t depth = 0);

 private:
  struct Set {
    Definition definition;
    size_t end;
    bool is_repeated = false;
    std::optional<List> list;
  };

  std::optional<size_t> Find(std::string_view name, size_t offset) const;
  // Adds the set whose name comes next to `list`. Returns false, without moving, if there is none.
  absl::StatusOr<bool> ReadSetName(Scanner& in, size_t depth, List& list);
  absl::StatusOr<uint32_t> ReadMember(Scanner& in) const;
  absl::Status ReadPrefixes(Scanner& in, List& list);
  absl::StatusOr<List> ReadVector(Scanner& in) const;

  const Of of_;
  const size_t count_;
  const NexusLabels labels_;
  std::vector<Set> sets_;
  absl::flat_hash_map<std::string, size_t> by_name_;
  size_t range_count_ = 0;
  std::string file_;  // The alignment file that the sets name, if any.
};

}  // namespace quern::likelihood
