// Counts each identity's calls, for the usage report.

#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "absl/base/thread_annotations.h"
#include "base/lease.h"

namespace quern::service {

// How many calls each identity has open, and has made. Must outlive its leases. Thread-safe.
class CallCounts {
 public:
  struct Counts {
    int64_t active = 0;
    int64_t finished = 0;
  };

  // The call is active until the lease ends.
  Lease Start(const std::string& identity) {
    const std::scoped_lock lock(mutex_);
    Counts& counts = by_identity_[identity];
    ++counts.active;
    return Lease([this, &counts] {
      const std::scoped_lock lock(mutex_);
      --counts.active;
      ++counts.finished;
    });
  }

  std::map<std::string, Counts> by_identity() const {
    const std::scoped_lock lock(mutex_);
    return by_identity_;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Counts> by_identity_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace quern::service
