#include "service/scheduler/quota.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/errors.h"

namespace quern::service {

absl::StatusOr<Lease> Quota::Take(const std::string& identity, size_t amount) {
  constexpr absl::Duration kRetryDelay = absl::Milliseconds(100);
  const size_t share = ShareOf(identity, limit_);
  if (amount > share) {
    return absl::ResourceExhaustedError(
        absl::StrCat("this needs ", amount, " ", things_, ", and the limit is ", share));
  }
  const std::scoped_lock lock(mutex_);
  size_t& held = used_by_[identity];
  if (used_ + amount > limit_) {
    return Overloaded("QUEUE_FULL",
                      absl::StrCat("the daemon is at its limit of ", limit_, " ", things_),
                      kRetryDelay);
  }
  if (held + amount > share) {
    return Overloaded("QUEUE_FULL",
                      absl::StrCat(Quote(identity), " is at its limit of ", share, " ", things_),
                      kRetryDelay);
  }
  used_ += amount;
  held += amount;
  return Lease([this, &held, amount] {
    const std::scoped_lock lock(mutex_);
    used_ -= amount;
    held -= amount;
    if (used_ == 0) became_unused_.notify_all();
  });
}

size_t Quota::used() const {
  const std::scoped_lock lock(mutex_);
  return used_;
}

bool Quota::AwaitUnused(absl::Time deadline) const {
  std::unique_lock lock(mutex_);
  return became_unused_.wait_until(lock, absl::ToChronoTime(std::max(deadline, absl::Now())),
                                   [this] { return used_ == 0; });
}

}  // namespace quern::service
