#include "service/log.h"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <mutex>
#include <string>
#include <vector>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/errors.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/wrappers.pb.h"

namespace quern::service {
namespace {

constexpr size_t kMaxValueBytes = 1000;

// Not Abseil's own level, which gRPC sets from GRPC_VERBOSITY as it starts.
std::atomic<LogSeverity> least_severity = LogSeverity::kInfo;

std::string JsonString(std::string_view text) {
  google::protobuf::StringValue value;
  value.set_value(Shorten(text, kMaxValueBytes));
  std::string json;
  return google::protobuf::json::MessageToJsonString(value, &json).ok() ? json : "null";
}

struct Entry {
  absl::Time time;
  LogSeverity severity;
  std::string event;
  std::vector<std::pair<std::string, std::string>> fields;
};

std::string Format(const Entry& entry) {
  std::string line = absl::StrCat(
      R"({"time":")", absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", entry.time, absl::UTCTimeZone()),
      R"(","level":")", absl::AsciiStrToLower(absl::LogSeverityName(entry.severity)),
      R"(","event":")", entry.event, "\"");
  for (const auto& [name, value] : entry.fields) {
    if (!value.empty()) absl::StrAppend(&line, ",\"", name, "\":", JsonString(value));
  }
  return line + "}\n";
}

struct Backlog {
  // Never destroyed, since libraries' threads may log while the process exits.
  static Backlog& Get() {
    static auto* const backlog = new Backlog;
    return *backlog;
  }

  std::mutex writing;
  std::mutex mutex;
  std::vector<Entry> entries ABSL_GUARDED_BY(mutex);
};

class LibrarySink final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    if (!throttle_.Admits(entry.timestamp())) return;
    LogLater(entry.log_severity(), "library",
             {{"message", entry.text_message()}, {"source", entry.source_basename()}});
  }

 private:
  LogThrottle throttle_{"library"};
};

}  // namespace

void StartLogging(LogSeverity least) {
  least_severity = least;
  absl::InitializeLog();
  absl::SetMinLogLevel(static_cast<absl::LogSeverityAtLeast>(least));
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  static auto* const sink = new LibrarySink;
  absl::AddLogSink(sink);
}

void Log(LogSeverity severity, std::string_view event, LogFields fields) {
  LogLater(severity, event, fields);
  FlushLog();
}

void LogLater(LogSeverity severity, std::string_view event, LogFields fields) {
  if (severity < least_severity) return;
  Entry entry{absl::Now(), severity, std::string(event), {fields.begin(), fields.end()}};
  Backlog& backlog = Backlog::Get();
  const std::scoped_lock lock(backlog.mutex);
  backlog.entries.push_back(std::move(entry));
}

void FlushLog() {
  Backlog& backlog = Backlog::Get();
  const std::scoped_lock in_order(backlog.writing);
  std::vector<Entry> entries;
  {
    const std::scoped_lock lock(backlog.mutex);
    entries.swap(backlog.entries);
  }
  for (const Entry& entry : entries) {
    pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&output, 1, /*timeout=*/0) == 1) std::fputs(Format(entry).c_str(), stderr);
  }
}

bool LogThrottle::Admits(absl::Time now) {
  const std::scoped_lock lock(mutex_);
  if (absl::AbsDuration(now - second_start_) >= absl::Seconds(1)) {
    if (count_ > kLinesPerSecond) {
      LogLater(LogSeverity::kInfo, "lines left out",
               {{"of", event_}, {"count", absl::StrCat(count_ - kLinesPerSecond)}});
    }
    second_start_ = now;
    count_ = 0;
  }
  return ++count_ <= kLinesPerSecond;
}

}  // namespace quern::service
