#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "service/scheduler/lease.h"

namespace quern::service {

// Admits work only if the memory that it expects to need is free, so that work which has started
// does not fail half-way. Must outlive its leases. Thread-safe.
class MemoryBudget {
 public:
  // `allocated` tells what is really in use, by resident data and running work together.
  MemoryBudget(std::string name, size_t limit, std::function<size_t()> allocated)
      : name_(std::move(name)), limit_(limit), allocated_(std::move(allocated)) {}

  // OUT_OF_MEMORY if this much could never be had.
  absl::Status CheckFits(double bytes) const;

  // As CheckFits, or MEMORY_BUSY with a retry delay if others hold too much. Never waits.
  absl::StatusOr<Lease> Reserve(double bytes);

  size_t limit() const { return limit_; }
  size_t allocated() const { return allocated_(); }
  size_t reserved() const;

 private:
  const std::string name_;
  const size_t limit_;
  const std::function<size_t()> allocated_;

  mutable absl::Mutex mutex_;
  size_t reserved_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t resident_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace quern::service
