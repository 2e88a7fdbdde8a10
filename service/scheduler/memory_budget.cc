#include "service/scheduler/memory_budget.h"

#include <algorithm>

#include "base/errors.h"
#include "base/status_macros.h"

namespace quern::service {

absl::Status MemoryBudget::CheckFits(double bytes) const {
  return bytes <= limit_ ? absl::OkStatus() : OutOfMemory(name_, bytes, limit_);
}

absl::StatusOr<Lease> MemoryBudget::Reserve(double bytes) {
  RETURN_IF_ERROR(CheckFits(bytes));
  const auto amount = static_cast<size_t>(bytes);
  if (amount == 0) return Lease();
  const size_t allocated = allocated_();
  const absl::MutexLock lock(mutex_);
  // Running work shows up both as reserved and, in part, as allocated. What was allocated when
  // nothing ran is the best guess at the rest.
  resident_ = reserved_ == 0 ? allocated : std::min(resident_, allocated);
  const size_t taken = std::max(allocated, resident_ + reserved_);
  if (taken + amount > limit_) return NoRoom(name_, bytes, taken, limit_);
  reserved_ += amount;
  return Lease([this, amount] {
    const absl::MutexLock lock(mutex_);
    reserved_ -= amount;
  });
}

size_t MemoryBudget::reserved() const {
  const absl::MutexLock lock(mutex_);
  return reserved_;
}

}  // namespace quern::service
