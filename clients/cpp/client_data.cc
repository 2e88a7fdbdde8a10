// Client's uploads, downloads and handles.

#include "base/errors.h"
#include "clients/cpp/connection.h"

namespace quern::client {
namespace {

constexpr size_t kChunkBytes = size_t{1} << 20;
constexpr size_t kMaxInlineBytes = size_t{8} << 20;

absl::StatusOr<std::string> Upload(v1::DataService::Stub& stub, grpc::ClientContext&& context,
                                   std::span<const std::byte> bytes, v1::ElementType type) {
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
absl::StatusOr<Container> Download(v1::DataService::Stub& stub, grpc::ClientContext&& context,
                                   const std::string& handle) {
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

// Passes over repeated fields, whose only files are small: rate matrices and a batch's boards.
absl::Status ForEachFile(Message& message, absl::FunctionRef<absl::Status(v1::File&)> visit) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  if (&type == v1::File::descriptor()) return visit(static_cast<v1::File&>(message));
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (int i = 0; i < type.field_count(); ++i) {
    const google::protobuf::FieldDescriptor* field = type.field(i);
    if (field->message_type() && !field->is_repeated() && reflection.HasField(message, field)) {
      RETURN_IF_ERROR(ForEachFile(*reflection.MutableMessage(&message, field), visit));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Handle> Client::UploadFile(std::string_view bytes) const {
  ASSIGN_OR_RETURN(std::string name,
                   Upload(connection_->data, Context(*this), std::as_bytes(std::span(bytes)),
                          v1::ELEMENT_TYPE_UNSPECIFIED));
  return Adopt(std::move(name));
}

absl::StatusOr<Handle> Client::UploadArray(std::span<const double> values) const {
  ASSIGN_OR_RETURN(std::string name, Upload(connection_->data, Context(*this),
                                            std::as_bytes(values), v1::ELEMENT_TYPE_F64));
  return Adopt(std::move(name));
}

absl::StatusOr<std::string> Client::DownloadFile(const std::string& handle) const {
  return Download<std::string>(connection_->data, Context(*this), handle);
}

absl::StatusOr<std::vector<double>> Client::DownloadArray(const std::string& handle) const {
  return Download<std::vector<double>>(connection_->data, Context(*this), handle);
}

absl::Status Client::Delete(const std::string& handle) const {
  v1::DeleteRequest request;
  request.set_handle(handle);
  return Context(*this).Call(connection_->data, &v1::DataService::Stub::Delete, request).status();
}

Handle Client::Adopt(std::string handle) const { return {*this, std::move(handle)}; }

absl::StatusOr<std::vector<Handle>> Client::SendFilesAhead(Message& request) const {
  std::vector<Handle> uploads;
  RETURN_IF_ERROR(ForEachFile(request, [&](v1::File& file) -> absl::Status {
    const std::string& bytes = file.has_text() ? file.text() : file.data();
    if (bytes.size() <= kMaxInlineBytes) return absl::OkStatus();
    ASSIGN_OR_RETURN(Handle upload, UploadFile(bytes));
    file.set_handle(uploads.emplace_back(std::move(upload)).name());
    return absl::OkStatus();
  }));
  return uploads;
}

absl::Status Client::CollectFiles(Message& response) const {
  const google::protobuf::FieldDescriptor* view = response.GetDescriptor()->FindFieldByName("view");
  const bool is_picture = view != nullptr && response.GetReflection()->HasField(response, view);
  return ForEachFile(response, [&](v1::File& file) -> absl::Status {
    if (!file.has_handle()) return absl::OkStatus();
    const Handle result = Adopt(file.handle());
    ASSIGN_OR_RETURN(*(is_picture ? file.mutable_data() : file.mutable_text()),
                     DownloadFile(result.name()));
    return absl::OkStatus();
  });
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
