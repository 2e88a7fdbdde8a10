// A bidirectional stream on which each request gets exactly one response.

#pragma once

#include <memory>

#include "clients/cpp/connection.h"

namespace quern::client {

template <typename Request, typename Response>
class Client::RequestResponseStream {
 public:
  using Messages = std::unique_ptr<grpc::ClientReaderWriter<Request, Response>>;

  template <typename Stub>
  RequestResponseStream(Client client, Stub& stub, Messages (Stub::*open)(grpc::ClientContext*))
      : client_(std::move(client)), messages_((stub.*open)(&context_)) {}

  RequestResponseStream(const RequestResponseStream&) = delete;
  RequestResponseStream& operator=(const RequestResponseStream&) = delete;

  ~RequestResponseStream() {
    if (!status_.ok()) return;
    messages_->WritesDone();
    messages_->Finish();
  }

  // An error has ended the stream, and every later call returns it.
  absl::StatusOr<Response> RoundTrip(const Request& request) {
    RETURN_IF_ERROR(status_);
    if (Response response; messages_->Write(request) && messages_->Read(&response)) return response;
    status_ = FromGrpc(messages_->Finish());
    status_.Update(absl::UnavailableError("the daemon ended the stream"));
    return status_;
  }

 private:
  const Client client_;
  Context context_{client_};
  const Messages messages_;
  absl::Status status_ = client_.connection_->token_error;
};

}  // namespace quern::client
