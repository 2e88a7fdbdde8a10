// Decides whether a failed call is retried, and paces the attempts.

#pragma once

#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace quern::client {

class Backoff {
 public:
  // `retry_period` counts from the first failure, since a call may run for hours before it.
  Backoff(absl::Duration retry_period, absl::Time deadline)
      : retry_period_(retry_period), deadline_(deadline) {}

  // If another attempt is safe and there is time for it, sleeps until it is due and returns true.
  // An error with a retry delay is always safe to retry, since the daemon did nothing. UNAVAILABLE
  // leaves that open, so it is safe only if the call is idempotent.
  bool PauseAfter(const absl::Status& status, bool is_idempotent);

 private:
  absl::Duration retry_period_;
  absl::Time deadline_;
  std::optional<absl::Time> first_failure_;
  absl::Duration next_pause_ = absl::Milliseconds(50);
};

}  // namespace quern::client
