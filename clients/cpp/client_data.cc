// Client's handles, and the uploads and downloads of the large files in requests and responses.

#include <unicode/utf8.h>

#include <cstdint>
#include <cstring>

#include "clients/cpp/call.h"

namespace quern::client {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// Files that each fit inline may together be too much for a message, as a table's columns can.
bool ShouldUpload(size_t bytes, size_t bytes_already_inline) {
  return bytes > (bytes_already_inline < (32 << 20) ? 8 << 20 : 64 << 10);
}

// The recursion ends because no message of the API contains its own type.
bool CanHoldFiles(const Descriptor* type) {
  if (type == nullptr) return false;
  for (int i = 0; i < type->field_count(); ++i) {
    if (CanHoldFiles(type->field(i)->message_type())) return true;
  }
  return type == v1::File::descriptor();
}

// Results can be gigabytes of ASCII, which this passes over a word at a time. U8_NEXT is a macro,
// so users of the client need no ICU.
bool IsUtf8(std::string_view bytes) {
  for (size_t next = 0; next < bytes.size();) {
    uint64_t word = 0;
    if (bytes.size() - next >= sizeof word) {
      std::memcpy(&word, &bytes[next], sizeof word);
      if ((word & 0x8080'8080'8080'8080) == 0) {
        next += sizeof word;
        continue;
      }
    }
    UChar32 character = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
    U8_NEXT(bytes.data(), next, bytes.size(), character);
    if (character < 0) return false;
  }
  return true;
}

using FileVisitor = absl::FunctionRef<absl::Status(v1::File& file, const Descriptor* holder)>;

absl::Status ForEachFile(Message& message, FileVisitor visit, const Descriptor* holder = nullptr) {
  const Descriptor* type = message.GetDescriptor();
  if (type == v1::File::descriptor()) return visit(static_cast<v1::File&>(message), holder);
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (int i = 0; i < type->field_count(); ++i) {
    const FieldDescriptor* field = type->field(i);
    if (!CanHoldFiles(field->message_type())) continue;
    if (field->is_repeated()) {
      for (int j = 0; j < reflection.FieldSize(message, field); ++j) {
        RETURN_IF_ERROR(
            ForEachFile(*reflection.MutableRepeatedMessage(&message, field, j), visit, type));
      }
    } else if (reflection.HasField(message, field)) {
      RETURN_IF_ERROR(ForEachFile(*reflection.MutableMessage(&message, field), visit, type));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Client::Delete(const std::string& handle) const {
  v1::DeleteRequest request;
  request.set_handle(handle);
  return Call(*this).Unary(connection_->data, &v1::DataService::Stub::Delete, request).status();
}

Handle Client::Adopt(std::string handle) const { return {*this, std::move(handle)}; }

absl::StatusOr<std::vector<Handle>> Client::UploadLargeFiles(Message& request) const {
  std::vector<Handle> uploads;
  size_t inline_bytes = 0;
  RETURN_IF_ERROR(ForEachFile(request, [&](v1::File& file, const Descriptor*) -> absl::Status {
    const std::string& bytes = file.has_text() ? file.text() : file.data();
    if (!ShouldUpload(bytes.size(), inline_bytes)) {
      inline_bytes += bytes.size();
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(Handle upload, UploadFile(bytes));
    file.set_handle(uploads.emplace_back(std::move(upload)).name());
    return absl::OkStatus();
  }));
  return uploads;
}

absl::Status Client::DownloadResultFiles(Message& response) const {
  return ForEachFile(response, [&](v1::File& file, const Descriptor* holder) -> absl::Status {
    if (!file.has_handle()) return absl::OkStatus();
    const Handle result = Adopt(file.handle());
    ASSIGN_OR_RETURN(std::string bytes, DownloadFile(result.name()));
    // Packed doubles can be valid UTF-8 by chance.
    const bool is_text = holder != v1::PackedCells::descriptor() && IsUtf8(bytes);
    *(is_text ? file.mutable_text() : file.mutable_data()) = std::move(bytes);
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
