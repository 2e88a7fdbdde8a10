// The table of resident data, by owner and handle.

#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "service/collection.h"

namespace quern::service {

// Ending a handle only drops the store's reference, so a call that has the data keeps it.
// Thread-safe.
class HandleStore {
 public:
  struct Options {
    size_t max_handles = 100'000;
    absl::Duration idle_timeout = absl::Hours(1);
    std::function<absl::Time()> now = absl::Now;
  };

  explicit HandleStore(Options options) : options_(std::move(options)) {}

  // RESOURCE_EXHAUSTED when the store is full, or the owner has its share (see ShareOf).
  absl::Status Add(const std::string& owner, const std::string& handle, AnyData data);

  // Counts as a use. Another owner's handle is as unknown as one that never was.
  absl::StatusOr<AnyData> Get(const std::string& owner, const std::string& handle);

  absl::Status Delete(const std::string& owner, const std::string& handle);

  // Ends the handles whose data nothing has used for the idle timeout.
  void ExpireIdle();

  size_t size() const;
  std::map<std::string, size_t> CountByOwner() const;

 private:
  struct Entry {
    AnyData data;
    absl::Time last_use;
  };

  absl::Status Unknown(std::string_view handle) const;

  const Options options_;
  mutable std::mutex mutex_;
  absl::flat_hash_map<std::pair<std::string, std::string>, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, size_t> counts_ ABSL_GUARDED_BY(mutex_);  // By owner.
};

}  // namespace quern::service
