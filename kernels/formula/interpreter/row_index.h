#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "kernels/formula/cells/cell.h"

namespace quern::formula {

// Rows in buckets by their keys. Within a bucket they go by a number, if they are given one, and
// then from the top.
class RowIndex {
 public:
  using Keys = absl::InlinedVector<u64, 2>;

  // Leaves out rows whose number is none.
  RowIndex(int64_t top, int64_t end, absl::FunctionRef<Keys(int64_t row)> keys_of,
           std::optional<absl::FunctionRef<double(int64_t row)>> number_of);

  int64_t top() const { return top_; }
  int64_t end() const { return end_; }
  std::span<const int64_t> rows() const { return rows_; }

  // These are parts of rows().
  std::span<const int64_t> Bucket(const Keys& keys) const;
  // For an index without numbers.
  std::span<const int64_t> Bucket(const Keys& keys, int64_t top, int64_t end) const;

 private:
  int64_t top_, end_;
  absl::flat_hash_map<Keys, size_t> buckets_;
  std::vector<size_t> starts_;  // Of each bucket, and one more.
  std::vector<int64_t> rows_;
};

// Decides when an index is worth building: once scans have cost a few times what it would.
class Rent {
 public:
  bool IsDue(int64_t rows_to_scan, int64_t rows_to_index) {
    constexpr int64_t kIndexCost = 4;
    paid_ += rows_to_scan;
    if (rows_to_scan <= 0 || paid_ < kIndexCost * rows_to_index) return false;
    paid_ = 0;
    return true;
  }

 private:
  int64_t paid_ = 0;
};

}  // namespace quern::formula
