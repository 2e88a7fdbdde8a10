// GoogleTest helpers for code that returns statuses.

#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace quern {

// The value, or an exception that fails the test or property with the status's message.
template <typename T>
T Unwrap(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

inline void Unwrap(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Matches a Status or StatusOr with this code whose message contains `text`.
MATCHER_P2(FailsWith, code, text, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << "whose status is " << status;
  return status.code() == code && status.message().find(text) != std::string::npos;
}

inline auto IsInvalid(std::string text) {
  return FailsWith(absl::StatusCode::kInvalidArgument, std::move(text));
}

}  // namespace quern
