#include "service/handle_store.h"

#include <openssl/rand.h>

#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace quern::service {

absl::Status HandleStore::WrongCollection(std::string_view collection, std::string_view handle) {
  return InvalidInput("handle",
                      absl::StrCat(Quote(handle), " does not start with \"", collection, "/\""));
}

absl::Status HandleStore::Unknown(std::string_view handle) const {
  return WithReason(
      absl::NotFoundError(
          absl::StrCat("there is no ", Quote(handle), "; a handle ends when it is deleted, after ",
                       absl::FormatDuration(options_.idle_timeout), " unused, or with its daemon")),
      "UNKNOWN_HANDLE");
}

absl::StatusOr<std::string> HandleStore::AddErased(std::string_view collection,
                                                   std::shared_ptr<const void> data) {
  std::string id(16, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(id.data()), static_cast<int>(id.size())) != 1) {
    return absl::InternalError("the system has no random numbers");
  }
  std::string handle = absl::StrCat(collection, "/", absl::BytesToHexString(id));
  const absl::MutexLock lock(mutex_);
  if (entries_.size() >= options_.max_handles) {
    return WithReason(
        absl::ResourceExhaustedError(absl::StrCat("the daemon holds its limit of ",
                                                  options_.max_handles, " handles; delete some")),
        "STORE_FULL");
  }
  entries_[handle] = {std::move(data), options_.now()};
  return handle;
}

absl::StatusOr<std::shared_ptr<const void>> HandleStore::GetErased(std::string_view handle) {
  const absl::MutexLock lock(mutex_);
  const auto found = entries_.find(handle);
  if (found == entries_.end()) return Unknown(handle);
  found->second.last_use = options_.now();
  return found->second.data;
}

// Freeing can wait for a device, so in both of these the data outlives the lock.
absl::Status HandleStore::Delete(std::string_view handle) {
  decltype(entries_)::node_type removed;
  const absl::MutexLock lock(mutex_);
  removed = entries_.extract(handle);
  return removed ? absl::OkStatus() : Unknown(handle);
}

void HandleStore::ExpireIdle() {
  std::vector<std::shared_ptr<const void>> expired;
  const absl::Time cutoff = options_.now() - options_.idle_timeout;
  const absl::MutexLock lock(mutex_);
  absl::erase_if(entries_, [&](const auto& item) {
    const bool is_idle = item.second.last_use <= cutoff;
    if (is_idle) expired.push_back(item.second.data);
    return is_idle;
  });
}

size_t HandleStore::size() const {
  const absl::MutexLock lock(mutex_);
  return entries_.size();
}

}  // namespace quern::service
