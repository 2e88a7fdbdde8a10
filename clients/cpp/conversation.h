#pragma once

#include <memory>

#include "clients/cpp/connection.h"

namespace quern::client {

// A stream in both directions, on which each request gets one response.
template <typename Request, typename Response>
class Client::Conversation {
 public:
  using Messages = std::unique_ptr<grpc::ClientReaderWriter<Request, Response>>;

  template <typename Stub>
  Conversation(Client client, Stub& stub, Messages (Stub::*open)(grpc::ClientContext*))
      : client_(std::move(client)), messages_((stub.*open)(&context_)) {}

  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;

  ~Conversation() {
    if (!status_.ok()) return;
    messages_->WritesDone();
    messages_->Finish();
  }

  // An error has ended the stream, and is the answer from then on.
  absl::StatusOr<Response> Ask(const Request& request) {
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
  absl::Status status_ = client_.connection_->refusal;
};

}  // namespace quern::client
