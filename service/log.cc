#include "service/log.h"

#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <string>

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

std::string JsonString(std::string_view text) {
  google::protobuf::StringValue value;
  value.set_value(Shorten(text, kMaxValueBytes));
  std::string json;
  return google::protobuf::json::MessageToJsonString(value, &json).ok() ? json : "null";
}

class LibrarySink final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    if (!throttle_.Admits(entry.timestamp())) return;
    Log(entry.log_severity(), "library",
        {{"message", entry.text_message()}, {"source", entry.source_basename()}});
  }

 private:
  LogThrottle throttle_{"library"};
};

}  // namespace

void StartLogging(LogSeverity least) {
  absl::InitializeLog();
  absl::SetMinLogLevel(static_cast<absl::LogSeverityAtLeast>(least));
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  static auto* const sink = new LibrarySink;
  absl::AddLogSink(sink);
}

void Log(LogSeverity severity, std::string_view event, LogFields fields) {
  if (severity < absl::MinLogLevel()) return;
  std::string line = absl::StrCat(
      R"({"time":")", absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()),
      R"(","level":")", absl::AsciiStrToLower(absl::LogSeverityName(severity)), R"(","event":")",
      event, "\"");
  for (const auto& [name, value] : fields) {
    if (!value.empty()) absl::StrAppend(&line, ",\"", name, "\":", JsonString(value));
  }
  line += "}\n";

  static absl::Mutex writing(absl::kConstInit);
  const absl::MutexLock lock(writing);
  pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
  if (poll(&output, 1, /*timeout=*/0) == 1) std::fwrite(line.data(), 1, line.size(), stderr);
}

bool LogThrottle::Admits(absl::Time now) {
  const absl::MutexLock lock(mutex_);
  if (absl::AbsDuration(now - second_start_) >= absl::Seconds(1)) {
    if (count_ > kLinesPerSecond) {
      Log(LogSeverity::kInfo, "lines left out",
          {{"of", event_}, {"count", absl::StrCat(count_ - kLinesPerSecond)}});
    }
    second_start_ = now;
    count_ = 0;
  }
  return ++count_ <= kLinesPerSecond;
}

}  // namespace quern::service
