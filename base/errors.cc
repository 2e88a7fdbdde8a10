#include "base/errors.h"

#include <unicode/utf8.h>

#include <array>
#include <new>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace quern {
namespace {

constexpr std::string_view kReasonPayload = "quern/reason";
constexpr std::string_view kPositionPayload = "quern/position";

constexpr std::string_view kRetryPayload = "quern/retry";

std::string_view NameOf(Reason reason) {
  switch (reason) {
    case Reason::kOutOfMemory:
      return "OUT_OF_MEMORY";
    case Reason::kMemoryBusy:
      return "MEMORY_BUSY";
    case Reason::kDeviceFailure:
      return "DEVICE_FAILURE";
    case Reason::kDeviceLost:
      return "DEVICE_LOST";
    case Reason::kDeviceUnavailable:
      return "DEVICE_UNAVAILABLE";
    case Reason::kUnknownDevice:
      return "UNKNOWN_DEVICE";
    case Reason::kDiskFailure:
      return "DISK_FAILURE";
    case Reason::kShuttingDown:
      return "SHUTTING_DOWN";
  }
  return {};
}

absl::Status Invalid(std::string_view subject, std::string_view message) {
  const std::string name = absl::StrReplaceAll(absl::AsciiStrToUpper(subject), {{" ", "_"}});
  return WithReason(absl::InvalidArgumentError(message), absl::StrCat("INVALID_", name));
}

}  // namespace

absl::Status InvalidInput(std::string_view subject, std::string_view problem) {
  return Invalid(subject, absl::StrCat(subject, ": ", problem));
}

absl::Status InvalidInput(std::string_view subject, TextPosition position,
                          std::string_view problem) {
  absl::Status status = Invalid(subject, absl::StrFormat("%s, line %d, column %d: %s", subject,
                                                         position.line, position.column, problem));
  status.SetPayload(kPositionPayload,
                    absl::Cord(absl::StrCat(position.line, ":", position.column)));
  return status;
}

absl::Status OutOfMemory(std::string_view where, double needed_bytes, double limit_bytes) {
  return WithReason(absl::ResourceExhaustedError(
                        absl::StrFormat("%s: cannot allocate %s; there is room for %s", where,
                                        FormatBytes(needed_bytes), FormatBytes(limit_bytes))),
                    Reason::kOutOfMemory);
}

absl::Status Overloaded(std::string_view reason, std::string_view problem,
                        absl::Duration retry_delay) {
  const std::string message =
      absl::StrCat(problem, "; try again in ", absl::FormatDuration(retry_delay));
  return WithRetryDelay(WithReason(absl::ResourceExhaustedError(message), reason), retry_delay);
}

absl::Status MemoryBusy(std::string_view where, double needed_bytes, double used_bytes,
                        double limit_bytes) {
  return Overloaded(
      NameOf(Reason::kMemoryBusy),
      absl::StrFormat("%s: cannot allocate %s while handles and work hold %s of %s", where,
                      FormatBytes(needed_bytes), FormatBytes(used_bytes), FormatBytes(limit_bytes)),
      absl::Milliseconds(500));
}

absl::Status WithRetryDelay(absl::Status status, absl::Duration delay) {
  status.SetPayload(kRetryPayload, absl::Cord(absl::FormatDuration(delay)));
  return status;
}

absl::Status WithReason(absl::Status status, Reason reason) {
  return WithReason(std::move(status), NameOf(reason));
}

absl::Status WithReason(absl::Status status, std::string_view reason) {
  status.SetPayload(kReasonPayload, absl::Cord(reason));
  return status;
}

absl::Status WithContext(const absl::Status& status, std::string_view context) {
  absl::Status result(status.code(), absl::StrCat(status.message(), " (", context, ")"));
  status.ForEachPayload(
      [&](std::string_view key, const absl::Cord& value) { result.SetPayload(key, value); });
  return result;
}

absl::Status CatchExceptions(absl::FunctionRef<absl::Status()> work) {
  try {
    return work();
  } catch (const StatusCarrier& error) {
    return error.status;
  } catch (const std::bad_alloc&) {
    return WithReason(absl::ResourceExhaustedError("the host ran out of memory"),
                      Reason::kOutOfMemory);
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

bool HasReason(const absl::Status& status, Reason reason) {
  return status.GetPayload(kReasonPayload) == NameOf(reason);
}

std::string ReasonOf(const absl::Status& status) {
  const std::optional<absl::Cord> reason = status.GetPayload(kReasonPayload);
  return reason ? std::string(*reason) : absl::StatusCodeToString(status.code());
}

std::optional<TextPosition> PositionOf(const absl::Status& status) {
  const std::string payload(status.GetPayload(kPositionPayload).value_or(absl::Cord()));
  const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(payload, ':');
  TextPosition position;
  if (absl::SimpleAtoi(parts.first, &position.line) &&
      absl::SimpleAtoi(parts.second, &position.column)) {
    return position;
  }
  return std::nullopt;
}

std::optional<absl::Duration> RetryDelayOf(const absl::Status& status) {
  const std::string payload(status.GetPayload(kRetryPayload).value_or(absl::Cord()));
  absl::Duration delay;
  return absl::ParseDuration(payload, &delay) ? std::optional(delay) : std::nullopt;
}

std::string Shorten(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  while (max_bytes > 0 && (text[max_bytes] & 0xC0) == 0x80) --max_bytes;
  return absl::StrCat(text.substr(0, max_bytes), "...");
}

std::string Quote(std::string_view text) {
  // Bytes that are not UTF-8 become U+FFFD, since a message must be valid text.
  const std::string shown = Shorten(text, 80);
  std::string valid;
  for (size_t next = 0; next < shown.size();) {
    const size_t start = next;
    UChar32 character = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
    U8_NEXT(shown.data(), next, shown.size(), character);
    valid += character < 0 ? "\uFFFD" : shown.substr(start, next - start);
  }
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape(valid), "\"");
}

std::string FormatBytes(double bytes) {
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return absl::StrFormat("%.4g %s", bytes, kUnits[unit]);
}

}  // namespace quern
