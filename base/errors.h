// Makes and inspects statuses that carry more than a message: a stable reason, a place in the
// user's text, and a delay after which to try again.

#pragma once

#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"

namespace quern {

// The reasons on which the daemon itself acts. Any other is only reported, and is given as text.
enum class Reason {
  kOutOfMemory,        // It can never fit.
  kMemoryBusy,         // It would fit if other work ended.
  kDeviceFailure,      // A driver reported an error, which may or may not be fatal.
  kDeviceLost,         // The device then failed its test too.
  kDeviceUnavailable,  // The device exists, but cannot be used.
  kUnknownDevice,
  kDiskFailure,
  kShuttingDown,
};

// Both count from 1; columns count characters, not bytes.
struct TextPosition {
  size_t line = 1;
  size_t column = 1;
};

// INVALID_ARGUMENT for the input called `subject`. For "tree" the message is "tree: <problem>" and
// the reason is INVALID_TREE.
absl::Status InvalidInput(std::string_view subject, std::string_view problem);
absl::Status InvalidInput(std::string_view subject, TextPosition position,
                          std::string_view problem);

// RESOURCE_EXHAUSTED with the reason OUT_OF_MEMORY.
absl::Status OutOfMemory(std::string_view where, double needed_bytes, double limit_bytes);

// RESOURCE_EXHAUSTED for a shortage that may have passed after `retry_delay`.
absl::Status Overloaded(std::string_view reason, std::string_view problem,
                        absl::Duration retry_delay);

// Overloaded with the reason MEMORY_BUSY.
absl::Status MemoryBusy(std::string_view where, double needed_bytes, double used_bytes,
                        double limit_bytes);

absl::Status WithRetryDelay(absl::Status status, absl::Duration delay);
absl::Status WithReason(absl::Status status, Reason reason);
absl::Status WithReason(absl::Status status, std::string_view reason);
// Appends " (<context>)" to the message and keeps the rest.
absl::Status WithContext(const absl::Status& status, std::string_view context);

// A base of exceptions that CatchExceptions should turn into a particular status.
struct StatusCarrier {
  absl::Status status;
};

// Thrown to stop work from deep inside code that returns no status.
struct Interruption : std::exception, StatusCarrier {
  explicit Interruption(absl::Status cause) : StatusCarrier{std::move(cause)} {}
};

// For the top of a thread or a call: libraries throw, above all when memory runs out.
absl::Status CatchExceptions(absl::FunctionRef<absl::Status()> work);

bool HasReason(const absl::Status& status, Reason reason);
// For callers and logs: the reason as text, or else the name of the status code.
std::string ReasonOf(const absl::Status& status);
std::optional<TextPosition> PositionOf(const absl::Status& status);
std::optional<absl::Duration> RetryDelayOf(const absl::Status& status);

// Cuts longer text between UTF-8 characters, and marks the cut with "...".
std::string Shorten(std::string_view text, size_t max_bytes);

// A user's text, quoted, escaped and shortened so that it is safe in messages and logs.
std::string Quote(std::string_view text);

// Such as "1.5 GiB".
std::string FormatBytes(double bytes);

}  // namespace quern
