// Makes one call of a method, with its retries. For Client's implementation only.

#pragma once

#include <memory>

#include "clients/cpp/backoff.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/methods.h"

namespace quern::client {

// Makes as many attempts as are safe and fit in the client's timeout and retry period.
class Client::Call {
 public:
  explicit Call(const Client& client) : client_(client.WithClockStarted()) {}

  // Makes attempts to send `request`, whose method says whether an outage may be retried.
  absl::Status Retry(const Message& request, absl::FunctionRef<absl::Status(Context&)> attempt) {
    RETURN_IF_ERROR(client_.connection_->token_error);
    Backoff backoff(client_.retry_period_, client_.deadline_);
    while (true) {
      Context context(client_);
      absl::Status status = attempt(context);
      const bool is_idempotent = !status.ok() && IsIdempotent(request);
      if (has_delivered_ || !backoff.PauseAfter(status, is_idempotent)) return status;
    }
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Unary(Stub& stub,
                                 grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                              Response*),
                                 const Request& request) {
    Response response;
    RETURN_IF_ERROR(Retry(request, [&](Context& context) {
      return FromGrpc((stub.*method)(&context, request, &response));
    }));
    return response;
  }

  // An error from `receive` ends the stream. There is no retry once `receive` has had a message,
  // since it would get that message again.
  template <typename Stub, typename Request, typename Response, typename Receiver>
  absl::Status Stream(Stub& stub,
                      std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
                          grpc::ClientContext*, const Request&),
                      const Request& request, Receiver receive) {
    return Retry(request, [&](Context& context) {
      const auto reader = (stub.*method)(&context, request);
      absl::Status status;
      for (Response message; status.ok() && reader->Read(&message); has_delivered_ = true) {
        status = receive(message);
      }
      if (!status.ok()) context.TryCancel();
      status.Update(FromGrpc(reader->Finish()));
      return status;
    });
  }

 private:
  const Client client_;
  bool has_delivered_ = false;
};

}  // namespace quern::client
