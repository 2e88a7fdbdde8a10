#include "service/jobs/store_shares.h"

#include <algorithm>

namespace quern::service {

StoreShares::StoreShares(uint64_t limit_bytes)
    : limit_bytes_(std::min<uint64_t>(limit_bytes, INT64_MAX)) {}

void StoreShares::Add(const std::string& owner, const StoreUsage& change) {
  StoreUsage& usage = by_owner_[owner];
  usage.unfinished_bytes += change.unfinished_bytes;
  usage.done_bytes += change.done_bytes;
  usage.done_jobs += change.done_jobs;
  if (usage.bytes() == 0) by_owner_.erase(owner);
}

StoreUsage StoreShares::UsageOf(const std::string& owner) const {
  const auto found = by_owner_.find(owner);
  return found == by_owner_.end() ? StoreUsage() : found->second;
}

int64_t StoreShares::ShareOf(const std::string& owner) const {
  int64_t left = limit_bytes_;
  // An owner may be past any share, as when the limit is lowered. The others do not pay for that.
  for (const auto& [other, usage] : by_owner_) {
    if (other != owner)
      left -= std::clamp<int64_t>(usage.bytes(), 0, std::min(left, largest_share()));
  }
  return left - left / 4;
}

}  // namespace quern::service
