#include "service/handle_store.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace quern::service {

absl::Status HandleStore::Unknown(std::string_view handle) const {
  return WithReason(
      absl::NotFoundError(
          absl::StrCat("there is no ", Quote(handle), "; a handle ends when it is deleted, after ",
                       absl::FormatDuration(options_.idle_timeout), " unused, or with its daemon")),
      "UNKNOWN_HANDLE");
}

absl::Status HandleStore::Add(const std::string& owner, const std::string& handle, AnyData data) {
  const absl::MutexLock lock(mutex_);
  if (entries_.size() >= options_.max_handles) {
    return WithReason(
        absl::ResourceExhaustedError(absl::StrCat("the daemon holds its limit of ",
                                                  options_.max_handles, " handles; delete some")),
        "STORE_FULL");
  }
  entries_[{owner, handle}] = {std::move(data), options_.now()};
  return absl::OkStatus();
}

absl::StatusOr<AnyData> HandleStore::Get(const std::string& owner, const std::string& handle) {
  const absl::MutexLock lock(mutex_);
  const auto found = entries_.find(std::pair(owner, handle));
  if (found == entries_.end()) return Unknown(handle);
  found->second.last_use = options_.now();
  return found->second.data;
}

// Freeing can wait for a device, so in both of these the data outlives the lock.
absl::Status HandleStore::Delete(const std::string& owner, const std::string& handle) {
  decltype(entries_)::node_type removed;
  const absl::MutexLock lock(mutex_);
  removed = entries_.extract(std::pair(owner, handle));
  return removed ? absl::OkStatus() : Unknown(handle);
}

void HandleStore::ExpireIdle() {
  std::vector<AnyData> expired;
  const absl::Time now = options_.now();
  const absl::MutexLock lock(mutex_);
  absl::erase_if(entries_, [&](auto& item) {
    Entry& entry = item.second;
    if (entry.data.use_count() > 1) entry.last_use = now;
    const bool is_idle = now - entry.last_use >= options_.idle_timeout;
    if (is_idle) expired.push_back(entry.data);
    return is_idle;
  });
}

size_t HandleStore::size() const {
  const absl::MutexLock lock(mutex_);
  return entries_.size();
}

}  // namespace quern::service
