#include "service/rpc/call.h"

#include <chrono>
#include <new>

#include "absl/log/log.h"
#include "base/errors.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"

namespace quern::service {
namespace {

// A status travels in metadata, twice and partly escaped, and clients may refuse 8 KB of that.
constexpr size_t kMaxMessageBytes = 1500;

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  google::rpc::ErrorInfo info;
  info.set_domain("quern");
  info.set_reason(ReasonOf(status));
  if (const std::optional<TextPosition> position = PositionOf(status)) {
    (*info.mutable_metadata())["line"] = std::to_string(position->line);
    (*info.mutable_metadata())["column"] = std::to_string(position->column);
  }
  google::rpc::Status details;
  details.set_code(status.raw_code());
  details.set_message(Shorten(status.message(), kMaxMessageBytes));
  details.add_details()->PackFrom(info);
  return {static_cast<grpc::StatusCode>(status.code()), details.message(),
          details.SerializeAsString()};
}

void SetDuration(absl::Duration duration, google::protobuf::Duration& proto) {
  const timespec parts = absl::ToTimespec(duration);
  proto.set_seconds(parts.tv_sec);
  proto.set_nanos(static_cast<int32_t>(parts.tv_nsec));
}

}  // namespace

grpc::Status Call::Serve(Daemon daemon, grpc::ServerContext* context, std::string_view method,
                         absl::FunctionRef<absl::Status(Call&)> handler) {
  Call call(daemon, *context, method);
  absl::Status status;
  try {
    status = handler(call);
  } catch (const std::bad_alloc&) {
    status =
        WithReason(absl::ResourceExhaustedError("the host ran out of memory"), "OUT_OF_MEMORY");
  } catch (const std::exception& error) {
    status = absl::InternalError(error.what());
  }
  LOG_IF(ERROR, absl::IsInternal(status)) << method << ": " << status.message();
  daemon.metrics.CountCall(method, status.code());
  return ToGrpc(status);
}

absl::Status Call::RunTask(const Device& device, Task& task, v1::Execution& execution) {
  // Asking gRPC about cancellation polls its sockets, which takes as long as a small task does.
  constexpr std::chrono::milliseconds kCancellationInterval(20);
  auto last_asked = std::chrono::steady_clock::now();
  const auto should_stop = [&] {
    if (std::chrono::system_clock::now() >= context_.deadline()) {
      return absl::DeadlineExceededError("the deadline passed");
    }
    const auto now = std::chrono::steady_clock::now();
    if (now - last_asked < kCancellationInterval) return absl::OkStatus();
    last_asked = now;
    return context_.IsCancelled() ? absl::CancelledError("the caller went away") : absl::OkStatus();
  };
  ASSIGN_OR_RETURN(const Timing timing, daemon_.runtime.Run(device, task, should_stop));
  daemon_.metrics.ObserveTask(method_, device, timing);
  execution.set_device(device.info().id);
  SetDuration(timing.queued, *execution.mutable_queue_duration());
  SetDuration(timing.compiling, *execution.mutable_compile_duration());
  SetDuration(timing.computing, *execution.mutable_compute_duration());
  return absl::OkStatus();
}

}  // namespace quern::service
