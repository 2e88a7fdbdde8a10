// Client's handles, and the files of requests and responses that travel behind them.

#include "base/errors.h"
#include "clients/cpp/connection.h"

namespace quern::client {
namespace {

constexpr size_t kMaxInlineBytes = size_t{8} << 20;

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
