#pragma once

#include <memory>

#include "clients/cpp/backoff.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/repeatable.h"

namespace quern::client {

// One call of a method, in as many attempts as are safe and fit in the client's time.
class Client::Call {
 public:
  explicit Call(const Client& client) : client_(client.WithClockStarted()) {}

  absl::Status Retry(bool is_repeatable, absl::FunctionRef<absl::Status(Context&)> attempt) {
    RETURN_IF_ERROR(client_.connection_->refusal);
    Backoff backoff(client_.patience_, client_.deadline_);
    while (true) {
      Context context(client_);
      absl::Status status = attempt(context);
      if (has_delivered_ || !backoff.PauseAfter(status, is_repeatable)) return status;
    }
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Unary(Stub& stub,
                                 grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                              Response*),
                                 const Request& request) {
    Response response;
    RETURN_IF_ERROR(Retry(IsRepeatable(request), [&](Context& context) {
      return FromGrpc((stub.*method)(&context, request, &response));
    }));
    return response;
  }

  // An error from `receive` ends the stream. Once that has had a message there is no other attempt,
  // which would give it the same one again.
  template <typename Stub, typename Request, typename Response, typename Receiver>
  absl::Status Stream(Stub& stub,
                      std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
                          grpc::ClientContext*, const Request&),
                      const Request& request, Receiver receive) {
    return Retry(IsRepeatable(request), [&](Context& context) {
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
