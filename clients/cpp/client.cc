#include "clients/cpp/client.h"

#include <grpcpp/grpcpp.h>

#include <climits>

#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"
#include "quern/v1/collatz.grpc.pb.h"
#include "quern/v1/data.grpc.pb.h"
#include "quern/v1/devices.grpc.pb.h"
#include "quern/v1/formula.grpc.pb.h"
#include "quern/v1/life.grpc.pb.h"
#include "quern/v1/likelihood.grpc.pb.h"

namespace quern::client {
namespace {

constexpr size_t kChunkBytes = size_t{1} << 20;
constexpr size_t kMaxInlineBytes = size_t{8} << 20;

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // A private daemon's socket is gone once it is connected, so the connection must stay.
  arguments.SetInt(GRPC_ARG_CLIENT_IDLE_TIMEOUT_MS, INT_MAX);
  // The least interval that servers accept. It ends calls to a daemon whose machine has gone.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 330'000);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

absl::Status FromGrpc(const grpc::Status& status) {
  absl::Status result(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  google::rpc::Status details;
  if (status.ok() || !details.ParseFromString(status.error_details())) return result;
  for (const google::protobuf::Any& detail : details.details()) {
    if (google::rpc::ErrorInfo info; detail.UnpackTo(&info)) {
      return WithReason(result, info.reason());
    }
  }
  return result;
}

struct Context : grpc::ClientContext {
  explicit Context(absl::Duration timeout) {
    if (timeout != absl::InfiniteDuration()) {
      set_deadline(absl::ToChronoTime(absl::Now() + timeout));
    }
  }
};

template <typename Stub, typename Request, typename Response>
absl::StatusOr<Response> CallUnary(Stub& stub,
                                   grpc::Status (Stub::*method)(grpc::ClientContext*,
                                                                const Request&, Response*),
                                   const Request& request, absl::Duration timeout) {
  Context context(timeout);
  Response response;
  RETURN_IF_ERROR(FromGrpc((stub.*method)(&context, request, &response)));
  return response;
}

absl::StatusOr<std::string> Upload(v1::DataService::Stub& stub, std::span<const std::byte> bytes,
                                   v1::ElementType type, absl::Duration timeout) {
  Context context(timeout);
  v1::UploadResponse response;
  const auto writer = stub.Upload(&context, &response);
  v1::UploadRequest message;
  message.set_size_bytes(bytes.size());
  message.set_element_type(type);
  do {
    const size_t size = std::min(bytes.size(), kChunkBytes);
    message.set_chunk(bytes.data(), size);
    bytes = bytes.subspan(size);
  } while (writer->Write(message) && !bytes.empty());
  writer->WritesDone();
  RETURN_IF_ERROR(FromGrpc(writer->Finish()));
  return response.handle();
}

template <typename Container>
absl::StatusOr<Container> Download(v1::DataService::Stub& stub, const std::string& handle,
                                   absl::Duration timeout) {
  Context context(timeout);
  v1::DownloadRequest request;
  request.set_handle(handle);
  const auto reader = stub.Download(&context, request);
  Container values;
  size_t received = 0;
  for (v1::DownloadResponse message; reader->Read(&message); received += message.chunk().size()) {
    values.resize(message.size_bytes() / sizeof(typename Container::value_type));
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(values));
    if (received + message.chunk().size() > bytes.size()) {
      return absl::InvalidArgumentError(Quote(handle) +
                                        " does not hold whole elements of this type");
    }
    std::ranges::copy(std::as_bytes(std::span(message.chunk())), bytes.begin() + received);
  }
  RETURN_IF_ERROR(FromGrpc(reader->Finish()));
  return values;
}

}  // namespace

struct Client::Connection {
  std::unique_ptr<LocalDaemon> daemon;
  std::shared_ptr<grpc::Channel> channel;
  v1::CollatzService::Stub collatz{channel};
  v1::DataService::Stub data{channel};
  v1::DeviceService::Stub devices{channel};
  v1::FormulaService::Stub formula{channel};
  v1::LifeService::Stub life{channel};
  v1::LikelihoodService::Stub likelihood{channel};
};

Client Client::Connect(const std::string& address) {
  return Client(std::make_shared<Connection>(nullptr, OpenChannel(address)));
}

absl::StatusOr<Client> Client::StartLocal(const LocalDaemon::Options& options) {
  ASSIGN_OR_RETURN(std::unique_ptr<LocalDaemon> daemon, LocalDaemon::Start(options));
  Client client = Connect(daemon->address());
  RETURN_IF_ERROR(client.ListDevices().status());
  daemon->RemoveSocket();
  client.connection_->daemon = std::move(daemon);
  return client;
}

Client Client::WithTimeout(absl::Duration timeout) const {
  Client copy = *this;
  copy.timeout_ = timeout;
  return copy;
}

absl::StatusOr<v1::ListDevicesResponse> Client::ListDevices() const {
  return CallUnary(connection_->devices, &v1::DeviceService::Stub::ListDevices,
                   v1::ListDevicesRequest(), timeout_);
}

absl::StatusOr<v1::CreateAlignmentResponse> Client::CreateAlignment(
    v1::CreateAlignmentRequest request) const {
  ASSIGN_OR_RETURN(const Handle upload, SendAhead(*request.mutable_alignment()));
  return CallUnary(connection_->likelihood, &v1::LikelihoodService::Stub::CreateAlignment, request,
                   timeout_);
}

absl::StatusOr<v1::ComputeLikelihoodResponse> Client::ComputeLikelihood(
    v1::ComputeLikelihoodRequest request) const {
  ASSIGN_OR_RETURN(const Handle alignment,
                   request.has_alignment() ? SendAhead(*request.mutable_alignment()) : Adopt(""));
  ASSIGN_OR_RETURN(const Handle trees, SendAhead(*request.mutable_trees()));
  return CallUnary(connection_->likelihood, &v1::LikelihoodService::Stub::ComputeLikelihood,
                   request, timeout_);
}

absl::StatusOr<v1::StepResponse> Client::Step(v1::StepRequest request) const {
  ASSIGN_OR_RETURN(const Handle upload,
                   request.has_pattern() ? SendAhead(*request.mutable_pattern()) : Adopt(""));
  ASSIGN_OR_RETURN(v1::StepResponse response,
                   CallUnary(connection_->life, &v1::LifeService::Stub::Step, request, timeout_));
  if (response.has_pattern()) RETURN_IF_ERROR(Collect(*response.mutable_pattern()));
  return response;
}

absl::StatusOr<v1::VerifyResponse> Client::Verify(const v1::VerifyRequest& request) const {
  return CallUnary(connection_->collatz, &v1::CollatzService::Stub::Verify, request, timeout_);
}

absl::StatusOr<v1::EvaluateResponse> Client::Evaluate(v1::EvaluateRequest request) const {
  ASSIGN_OR_RETURN(const Handle upload, request.has_csv()
                                            ? SendAhead(*request.mutable_csv()->mutable_file())
                                            : Adopt(""));
  ASSIGN_OR_RETURN(
      v1::EvaluateResponse response,
      CallUnary(connection_->formula, &v1::FormulaService::Stub::Evaluate, request, timeout_));
  if (response.has_csv()) RETURN_IF_ERROR(Collect(*response.mutable_csv()));
  return response;
}

absl::StatusOr<Handle> Client::UploadFile(std::string_view bytes) const {
  ASSIGN_OR_RETURN(std::string name, Upload(connection_->data, std::as_bytes(std::span(bytes)),
                                            v1::ELEMENT_TYPE_UNSPECIFIED, timeout_));
  return Adopt(std::move(name));
}

absl::StatusOr<Handle> Client::UploadArray(std::span<const double> values) const {
  ASSIGN_OR_RETURN(std::string name, Upload(connection_->data, std::as_bytes(values),
                                            v1::ELEMENT_TYPE_F64, timeout_));
  return Adopt(std::move(name));
}

absl::StatusOr<std::string> Client::DownloadFile(const std::string& handle) const {
  return Download<std::string>(connection_->data, handle, timeout_);
}

absl::StatusOr<std::vector<double>> Client::DownloadArray(const std::string& handle) const {
  return Download<std::vector<double>>(connection_->data, handle, timeout_);
}

absl::Status Client::Delete(const std::string& handle) const {
  v1::DeleteRequest request;
  request.set_handle(handle);
  return CallUnary(connection_->data, &v1::DataService::Stub::Delete, request, timeout_).status();
}

Handle Client::Adopt(std::string handle) const { return {*this, std::move(handle)}; }

absl::StatusOr<Handle> Client::SendAhead(v1::File& file) const {
  const std::string& bytes = file.has_text() ? file.text() : file.data();
  if (bytes.size() <= kMaxInlineBytes) return Adopt("");
  ASSIGN_OR_RETURN(Handle upload, UploadFile(bytes));
  file.set_handle(upload.name());
  return upload;
}

absl::Status Client::Collect(v1::File& file) const {
  if (!file.has_handle()) return absl::OkStatus();
  const Handle result = Adopt(file.handle());
  ASSIGN_OR_RETURN(*file.mutable_text(), DownloadFile(result.name()));
  return absl::OkStatus();
}

Handle& Handle::operator=(Handle&& other) noexcept {
  std::swap(client_, other.client_);
  std::swap(name_, other.name_);
  return *this;
}

// If this fails, the daemon still frees the data once it has been idle.
Handle::~Handle() {
  if (!name_.empty()) client_.WithTimeout(absl::Seconds(5)).Delete(name_).IgnoreError();
}

}  // namespace quern::client
