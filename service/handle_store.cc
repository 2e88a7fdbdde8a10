#include "service/handle_store.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "service/scheduler/quota.h"

namespace quern::service {

absl::Status HandleStore::Unknown(std::string_view handle) const {
  return WithReason(
      absl::NotFoundError(
          absl::StrCat("there is no ", Quote(handle), "; a handle ends when it is deleted, after ",
                       absl::FormatDuration(options_.idle_timeout), " unused, or with its daemon")),
      "UNKNOWN_HANDLE");
}

absl::Status HandleStore::Add(const std::string& owner, const std::string& handle, AnyData data) {
  const auto full = [](std::string_view holder, size_t limit) {
    return WithReason(absl::ResourceExhaustedError(absl::StrCat(holder, " holds its limit of ",
                                                                limit, " handles; delete some")),
                      "STORE_FULL");
  };
  const Uninterruptible shared_by_all;
  const std::scoped_lock lock(mutex_);
  if (entries_.size() >= options_.max_handles) return full("the daemon", options_.max_handles);
  size_t& count = counts_[owner];
  if (count >= ShareOf(owner, options_.max_handles)) return full(Quote(owner), count);
  count += entries_.insert_or_assign({owner, handle}, {std::move(data), options_.now()}).second;
  return absl::OkStatus();
}

absl::StatusOr<AnyData> HandleStore::Get(const std::string& owner, const std::string& handle) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(std::pair(owner, handle));
  if (found == entries_.end()) return Unknown(handle);
  found->second.last_use = options_.now();
  return found->second.data;
}

// Freeing can wait for a device, so in both of these the data outlives the lock.
absl::Status HandleStore::Delete(const std::string& owner, const std::string& handle) {
  decltype(entries_)::node_type removed;
  const std::scoped_lock lock(mutex_);
  removed = entries_.extract(std::pair(owner, handle));
  if (!removed) return Unknown(handle);
  --counts_[owner];
  return absl::OkStatus();
}

void HandleStore::ExpireIdle() {
  std::vector<AnyData> expired;
  const absl::Time now = options_.now();
  const std::scoped_lock lock(mutex_);
  absl::erase_if(entries_, [&](auto& item) {
    Entry& entry = item.second;
    if (entry.data.use_count() > 1) entry.last_use = now;
    if (now - entry.last_use < options_.idle_timeout) return false;
    expired.push_back(entry.data);
    --counts_[item.first.first];
    return true;
  });
}

std::map<std::string, size_t> HandleStore::CountByOwner() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

size_t HandleStore::size() const {
  const std::scoped_lock lock(mutex_);
  return entries_.size();
}

}  // namespace quern::service
