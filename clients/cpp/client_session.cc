// Client's likelihood sessions.

#include "base/spin.h"
#include "clients/cpp/connection.h"

namespace quern::client {

// It uses gRPC's asynchronous calls only because they can be polled.
class Client::SessionStream {
 public:
  explicit SessionStream(Client client) : client_(std::move(client)) { Await(); }
  SessionStream(const SessionStream&) = delete;
  SessionStream& operator=(const SessionStream&) = delete;

  ~SessionStream() {
    if (status_.ok()) {
      stream_->WritesDone(this);
      Await();
      Finish();
    }
    queue_.Shutdown();
    Await();
  }

  absl::StatusOr<v1::RunSessionResponse> RoundTrip(const v1::RunSessionRequest& request) {
    RETURN_IF_ERROR(status_);
    v1::RunSessionResponse response;
    stream_->Read(&response, this);
    stream_->Write(request, this);
    const bool has_one = Await(), has_other = Await();
    if (has_one && has_other) {
      spins_ = IsWorthSpinningFor(response.execution().device());
      return response;
    }
    Finish();
    return status_;
  }

 private:
  // Whether the next operation to end has succeeded.
  bool Await() {
    void* tag = nullptr;
    bool has_succeeded = false;
    const auto has_ended = [&] {
      return queue_.AsyncNext(&tag, &has_succeeded, gpr_time_0(GPR_CLOCK_MONOTONIC)) !=
             grpc::CompletionQueue::TIMEOUT;
    };
    if (!(spins_ && SpinUntil(has_ended))) queue_.Next(&tag, &has_succeeded);
    return has_succeeded;
  }

  void Finish() {
    grpc::Status status;
    stream_->Finish(&status, this);
    Await();
    status_ = FromGrpc(status);
    status_.Update(absl::UnavailableError("the daemon ended the stream"));
  }

  const Client client_;
  grpc::CompletionQueue queue_;
  Context context_{client_};
  const std::unique_ptr<
      grpc::ClientAsyncReaderWriter<v1::RunSessionRequest, v1::RunSessionResponse>>
      stream_ = client_.connection_->sessions.AsyncRunSession(&context_, &queue_, this);
  bool spins_ = false;
  absl::Status status_ = client_.connection_->token_error;
};

LikelihoodSession Client::OpenLikelihoodSession() const {
  return [stream = std::make_unique<SessionStream>(*this)](const v1::RunSessionRequest& request) {
    return stream->RoundTrip(request);
  };
}

}  // namespace quern::client
