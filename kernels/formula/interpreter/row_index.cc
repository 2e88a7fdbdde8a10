#include "kernels/formula/interpreter/row_index.h"

#include <algorithm>
#include <numeric>

#include "base/work_context.h"
#include "kernels/formula/cells/yielding_less.h"

namespace quern::formula {

RowIndex::RowIndex(int64_t top, int64_t end, absl::FunctionRef<Keys(int64_t row)> keys_of,
                   std::optional<absl::FunctionRef<double(int64_t row)>> number_of)
    : top_(top), end_(end) {
  std::vector<std::pair<double, int64_t>> order;
  for (int64_t row = top; row < end; ++row) {
    YieldAfter();
    if (const double number = number_of ? (*number_of)(row) : 0; is_number(number))
      order.emplace_back(number, row);
  }
  if (number_of) std::sort(order.begin(), order.end(), YieldingLess());

  std::vector<size_t> bucket_of;
  bucket_of.reserve(order.size());
  for (const auto& [number, row] : order) {
    YieldAfter();
    bucket_of.push_back(buckets_.try_emplace(keys_of(row), buckets_.size()).first->second);
  }
  starts_.resize(buckets_.size() + 1);
  for (const size_t bucket : bucket_of) ++starts_[bucket];
  std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
  rows_.resize(order.size());
  for (size_t i = order.size(); i-- > 0;) rows_[--starts_[bucket_of[i]]] = order[i].second;
}

std::span<const int64_t> RowIndex::Bucket(const Keys& keys) const {
  const auto found = buckets_.find(keys);
  if (found == buckets_.end()) return rows().first(0);
  return rows().first(starts_[found->second + 1]).subspan(starts_[found->second]);
}

std::span<const int64_t> RowIndex::Bucket(const Keys& keys, int64_t top, int64_t end) const {
  const std::span<const int64_t> bucket = Bucket(keys);
  return {std::ranges::lower_bound(bucket, top),
          std::ranges::lower_bound(bucket, std::max(top, end))};
}

}  // namespace quern::formula
