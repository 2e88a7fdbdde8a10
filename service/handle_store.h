#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"

namespace quern::service {

// A kind of resident data, whose handles start with its name. Each name goes with one type.
template <typename T>
struct Collection {
  std::string_view name;

  bool Has(std::string_view handle) const { return handle.substr(0, handle.find('/')) == name; }
};

// Resident data behind unguessable handles. Ending a handle only drops the store's reference, so a
// call that has the data keeps it. Thread-safe.
class HandleStore {
 public:
  struct Options {
    size_t max_handles = 100'000;
    absl::Duration idle_timeout = absl::Hours(1);
    std::function<absl::Time()> now = absl::Now;
  };

  explicit HandleStore(Options options) : options_(std::move(options)) {}

  // RESOURCE_EXHAUSTED when the store is full.
  template <typename T>
  absl::StatusOr<std::string> Add(Collection<T> collection,
                                  std::shared_ptr<const std::type_identity_t<T>> data) {
    return AddErased(collection.name, std::move(data));
  }

  // Counts as a use.
  template <typename T>
  absl::StatusOr<std::shared_ptr<const T>> Get(Collection<T> collection, std::string_view handle) {
    if (!collection.Has(handle)) return WrongCollection(collection.name, handle);
    ASSIGN_OR_RETURN(const std::shared_ptr<const void> data, GetErased(handle));
    return std::static_pointer_cast<const T>(data);
  }

  absl::Status Delete(std::string_view handle);

  // Ends the handles that have not been used for the idle timeout.
  void ExpireIdle();

  size_t size() const;

 private:
  struct Entry {
    std::shared_ptr<const void> data;
    absl::Time last_use;
  };

  static absl::Status WrongCollection(std::string_view collection, std::string_view handle);
  absl::Status Unknown(std::string_view handle) const;
  absl::StatusOr<std::string> AddErased(std::string_view collection,
                                        std::shared_ptr<const void> data);
  absl::StatusOr<std::shared_ptr<const void>> GetErased(std::string_view handle);

  const Options options_;
  mutable absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Entry> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace quern::service
