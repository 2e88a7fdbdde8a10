#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

// Errors that carry what a program needs besides the message: a stable reason and a place.
namespace quern {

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

absl::Status WithReason(absl::Status status, std::string_view reason);
// Appends " (<context>)" to the message and keeps the rest.
absl::Status WithContext(const absl::Status& status, std::string_view context);

// The reason given above, or else the name of the status code.
std::string ReasonOf(const absl::Status& status);
std::optional<TextPosition> PositionOf(const absl::Status& status);

// Cuts longer text between UTF-8 characters, and marks the cut with "...".
std::string Shorten(std::string_view text, size_t max_bytes);

// A user's text, quoted, escaped and shortened so that it is safe in messages and logs.
std::string Quote(std::string_view text);

// Such as "1.5 GiB".
std::string FormatBytes(double bytes);

}  // namespace quern
