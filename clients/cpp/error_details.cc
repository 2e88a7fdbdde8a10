#include "clients/cpp/error_details.h"

#include "absl/strings/cord.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "google/rpc/error_details.pb.h"

namespace quern::client {
namespace {

// A payload for each entry keeps a printed status readable.
constexpr std::string_view kMetadataPrefix = "quern/metadata/";

}  // namespace

ErrorDetails DetailsOf(const absl::Status& status) {
  ErrorDetails details{.reason = ReasonOf(status), .retry_delay = RetryDelayOf(status)};
  status.ForEachPayload([&](std::string_view key, const absl::Cord& value) {
    if (absl::ConsumePrefix(&key, kMetadataPrefix)) details.metadata.emplace(key, value);
  });
  return details;
}

absl::Status FromProto(const google::rpc::Status& status) {
  absl::Status result(static_cast<absl::StatusCode>(status.code()), status.message());
  for (const google::protobuf::Any& detail : status.details()) {
    if (google::rpc::ErrorInfo info; detail.UnpackTo(&info)) {
      result = WithReason(result, info.reason());
      for (const auto& [key, value] : info.metadata()) {
        result.SetPayload(std::string(kMetadataPrefix) + key, absl::Cord(value));
      }
    } else if (google::rpc::RetryInfo retry; detail.UnpackTo(&retry)) {
      result = WithRetryDelay(result, absl::Seconds(retry.retry_delay().seconds()) +
                                          absl::Nanoseconds(retry.retry_delay().nanos()));
    }
  }
  return result;
}

}  // namespace quern::client
