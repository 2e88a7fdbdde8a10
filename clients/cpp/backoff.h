#pragma once

#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace quern::client {

// The pauses between the attempts at one call.
class Backoff {
 public:
  // `patience` counts from the first failure, since a call may run for hours before it.
  Backoff(absl::Duration patience, absl::Time deadline)
      : patience_(patience), deadline_(deadline) {}

  // Returns true after a pause if another attempt is safe and has time, and otherwise false at
  // once. A refusal is always safe. UNAVAILABLE does not say whether the call took effect.
  bool PauseAfter(const absl::Status& status, bool is_repeatable);

 private:
  absl::Duration patience_;
  absl::Time deadline_;
  std::optional<absl::Time> first_failure_;
  absl::Duration next_pause_ = absl::Milliseconds(50);
};

}  // namespace quern::client
