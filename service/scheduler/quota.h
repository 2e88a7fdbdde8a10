// Limits on what callers hold at once, of which each identity has a share.

#pragma once

#include <condition_variable>
#include <cstddef>
#include <map>
#include <mutex>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/lease.h"

namespace quern::service {

// How much of a limit one identity may take: three quarters, so that it cannot lock the others out.
// Callers without an identity share it all.
inline size_t ShareOf(const std::string& identity, size_t limit) {
  return identity.empty() ? limit : limit - limit / 4;
}

// A bound on what all callers hold at once, such as calls or their bytes, of which each identity
// has its share. Must outlive its leases. Thread-safe.
class Quota {
 public:
  // `things` completes "the limit of 64 ...".
  Quota(size_t limit, std::string things) : limit_(limit), things_(std::move(things)) {}

  // Never waits. Fails with QUEUE_FULL and a retry delay, or without one if no wait could help.
  absl::StatusOr<Lease> Take(const std::string& identity, size_t amount = 1);

  size_t used() const;

  // Returns whether nothing is held by then.
  bool AwaitUnused(absl::Time deadline) const;

 private:
  const size_t limit_;
  const std::string things_;
  mutable std::mutex mutex_;
  mutable std::condition_variable became_unused_;
  size_t used_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, size_t> used_by_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace quern::service
