#include "clients/cpp/backoff.h"

#include <algorithm>
#include <random>

#include "absl/time/clock.h"
#include "base/errors.h"

namespace quern::client {

bool Backoff::PauseAfter(const absl::Status& status, bool is_idempotent) {
  constexpr absl::Duration kLongestPause = absl::Milliseconds(500);
  if (status.ok()) return false;
  const std::optional<absl::Duration> advice = RetryDelayOf(status);
  if (!advice && !(is_idempotent && absl::IsUnavailable(status))) return false;

  // Callers that were refused together must not all come back together.
  std::random_device random;
  const absl::Duration pause = std::max(advice.value_or(absl::ZeroDuration()), next_pause_) *
                               std::uniform_real_distribution(1.0, 1.25)(random);
  const absl::Time now = absl::Now();
  if (!first_failure_) first_failure_ = now;
  if (now + pause >= std::min(*first_failure_ + retry_period_, deadline_)) return false;
  absl::SleepFor(pause);
  next_pause_ = std::min(2 * next_pause_, kLongestPause);
  return true;
}

}  // namespace quern::client
