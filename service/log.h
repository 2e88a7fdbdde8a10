// The daemon's log: a JSON object on each line of standard error. A line that would have to wait
// for its reader is dropped, since a stuck log must not stop the daemon. Thread-safe.

#pragma once

#include <initializer_list>
#include <mutex>
#include <string_view>
#include <utility>

#include "absl/base/log_severity.h"
#include "absl/base/thread_annotations.h"
#include "absl/time/time.h"

namespace quern::service {

using absl::LogSeverity;
using LogFields = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// Also takes over what libraries log through Abseil.
void StartLogging(LogSeverity least);

// Fields with empty values are left out.
void Log(LogSeverity severity, std::string_view event, LogFields fields = {});

// The same for a thread that a caller is waiting on. Writing takes longer than an empty call, so it
// is left to the next Log or FlushLog.
void LogLater(LogSeverity severity, std::string_view event, LogFields fields);
void FlushLog();

// Keeps one kind of event from flooding the log.
class LogThrottle {
 public:
  static constexpr int kLinesPerSecond = 100;

  explicit LogThrottle(std::string_view event) : event_(event) {}

  // Whether to log this one. The first in a new second also logs how many were left out.
  bool Admits(absl::Time now);

 private:
  const std::string_view event_;
  std::mutex mutex_;
  absl::Time second_start_ ABSL_GUARDED_BY(mutex_);
  int count_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace quern::service
