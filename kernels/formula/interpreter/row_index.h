#pragma once

// A hash index over the rows of some columns, and the rule for when to build an index.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "kernels/formula/cells/cell.h"

namespace quern::formula {

// Groups rows into buckets by their keys. A bucket is sorted by `number_of`, if that is given, and
// then by row.
class RowIndex {
 public:
  using Keys = absl::InlinedVector<u64, 2>;

  // Indexes the rows in [top, end), except those for which `number_of` gives no number.
  RowIndex(int64_t top, int64_t end, absl::FunctionRef<Keys(int64_t row)> keys_of,
           std::optional<absl::FunctionRef<double(int64_t row)>> number_of);

  int64_t top() const { return top_; }
  int64_t end() const { return end_; }
  std::span<const int64_t> rows() const { return rows_; }

  // Each bucket is a subspan of rows().
  std::span<const int64_t> Bucket(const Keys& keys) const;
  // Only the rows in [top, end). The index must have been built without `number_of`.
  std::span<const int64_t> Bucket(const Keys& keys, int64_t top, int64_t end) const;

 private:
  int64_t top_, end_;
  absl::flat_hash_map<Keys, size_t> buckets_;
  // Where each bucket starts in `rows_`, followed by the end of the last.
  std::vector<size_t> starts_;
  std::vector<int64_t> rows_;
};

// Decides when an index is worth building: once scans have cost a few times as much as it would.
class IndexPolicy {
 public:
  bool ShouldBuild(int64_t rows_to_scan, int64_t rows_to_index) {
    constexpr int64_t kIndexCost = 4;
    scanned_rows_ += rows_to_scan;
    if (rows_to_scan <= 0 || scanned_rows_ < kIndexCost * rows_to_index) return false;
    scanned_rows_ = 0;
    return true;
  }

 private:
  int64_t scanned_rows_ = 0;
};

}  // namespace quern::formula
