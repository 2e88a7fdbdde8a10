#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace quern::likelihood {

inline constexpr size_t kMaxPartitions = 100'000;

// Every `stride`th column from `first` up to `last`, counted from 0.
struct ColumnRange {
  uint32_t first;
  uint32_t last;
  uint32_t stride = 1;

  bool operator==(const ColumnRange&) const = default;
};

using Columns = std::vector<ColumnRange>;

struct PartitionEntry {
  std::string name;
  Columns columns;
  // What stands where a model may: a model, a type of data such as "DNA", a mere name, or nothing.
  std::string label;
  // What a NEXUS character set says before its columns, such as "CODON5".
  std::string data_type;
  std::optional<double> rate;
};

// Reads RAxML's format, or the SETS, ASSUMPTIONS or MRBAYES block of a NEXUS file. There is at
// least one partition, each has a column, and no two share one.
absl::StatusOr<std::vector<PartitionEntry>> ReadPartitions(std::string_view file,
                                                           size_t column_count);

}  // namespace quern::likelihood
