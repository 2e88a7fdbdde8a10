// Client's uploads and downloads. Large arrays take several connections at once.

#include "absl/strings/cord.h"
#include "absl/synchronization/notification.h"
#include "base/errors.h"
#include "base/parallel_transfer.h"
#include "clients/cpp/call.h"

namespace quern::client {
namespace {

constexpr size_t kChunkBytes = size_t{2} << 20;

// Lets gRPC send the caller's bytes without a copy. The destructor waits until gRPC has released
// them.
class ZeroCopyBuffers {
 public:
  ZeroCopyBuffers() = default;
  ~ZeroCopyBuffers() {
    token_.reset();
    released_.WaitForNotification();
  }

  absl::Cord Wrap(std::span<const std::byte> bytes) const {
    return absl::MakeCordFromExternal({reinterpret_cast<const char*>(bytes.data()), bytes.size()},
                                      [token = token_] {});
  }

 private:
  absl::Notification released_;
  std::shared_ptr<absl::Notification> token_{&released_, std::mem_fn(&absl::Notification::Notify)};
};

// An UploadRequest or a StartUploadRequest that says what is coming.
template <typename Request>
Request UploadHeader(size_t bytes, v1::ElementType type, const std::string& device) {
  Request request;
  request.set_size_bytes(bytes);
  request.set_element_type(type);
  request.set_device(device);
  return request;
}

absl::StatusOr<v1::SharedMemory> LocationIn(std::span<const std::byte> bytes,
                                            const SharedSegment& segment) {
  const std::span<const std::byte> whole = segment.As<const std::byte>();
  if (std::less()(bytes.data(), whole.data()) ||
      std::less()(whole.data() + whole.size(), bytes.data() + bytes.size())) {
    return absl::InvalidArgumentError("the elements do not lie in the shared segment");
  }
  v1::SharedMemory place;
  place.set_secret(segment.secret());
  place.set_offset_bytes(bytes.data() - whole.data());
  return place;
}

}  // namespace

absl::StatusOr<std::string> Client::Send(size_t lane, const v1::UploadRequest& first,
                                         std::span<const std::byte> bytes) const {
  const ZeroCopyBuffers buffers;
  v1::UploadResponse response;
  RETURN_IF_ERROR(Call(*this).Retry(first, [&](Context& context) {
    const auto writer = connection_->DataLane(lane).Upload(&context, &response);
    v1::UploadRequest message = first;
    std::span<const std::byte> rest = bytes;
    do {
      const size_t size = std::min(rest.size(), kChunkBytes);
      message.set_chunk(buffers.Wrap(rest.first(size)));
      rest = rest.subspan(size);
    } while (writer->Write(message) && !rest.empty());
    writer->WritesDone();
    return FromGrpc(writer->Finish());
  }));
  return response.handle();
}

absl::StatusOr<v1::DownloadResponse> Client::Receive(size_t lane,
                                                     const v1::DownloadRequest& request,
                                                     std::span<std::byte> to) const {
  v1::DownloadResponse last;
  RETURN_IF_ERROR(Call(*this).Retry(request, [&](Context& context) {
    const auto reader = connection_->DataLane(lane).Download(&context, request);
    std::span<std::byte> rest = to;
    for (v1::DownloadResponse message; reader->Read(&message);) {
      for (const std::string_view piece : message.chunk().Chunks()) {
        const size_t size = std::min(piece.size(), rest.size());
        std::memcpy(rest.data(), piece.data(), size);
        rest = rest.subspan(size);
      }
      message.clear_chunk();
      last = message;
    }
    return FromGrpc(reader->Finish());
  }));
  return last;
}

absl::StatusOr<Handle> Client::UploadFile(std::string_view bytes) const {
  ASSIGN_OR_RETURN(
      std::string name,
      Send(0, UploadHeader<v1::UploadRequest>(bytes.size(), v1::ELEMENT_TYPE_UNSPECIFIED, ""),
           std::as_bytes(std::span(bytes))));
  return Adopt(std::move(name));
}

absl::StatusOr<Handle> Client::UploadBytes(std::span<const std::byte> bytes, v1::ElementType type,
                                           const Transfer& how) const {
  if (how.segment != nullptr || TransferThreadsFor(bytes.size()) == 1) {
    auto request = UploadHeader<v1::UploadRequest>(bytes.size(), type, how.device);
    if (how.segment != nullptr) {
      ASSIGN_OR_RETURN(*request.mutable_shared_memory(),
                       LocationIn(std::exchange(bytes, {}), *how.segment));
    }
    ASSIGN_OR_RETURN(std::string name, Send(0, request, bytes));
    return Adopt(std::move(name));
  }

  using Stub = v1::DataService::Stub;
  const Client timed = WithClockStarted();
  ASSIGN_OR_RETURN(
      const v1::StartUploadResponse started,
      Call(timed).Unary(connection_->data, &Stub::StartUpload,
                        UploadHeader<v1::StartUploadRequest>(bytes.size(), type, how.device)));
  Handle upload = Adopt(started.upload());
  RETURN_IF_ERROR(TransferInParallel(bytes.size(), [&](size_t lane, size_t offset, size_t size) {
    v1::UploadRequest part;
    part.set_upload(upload.name());
    part.set_offset_bytes(offset);
    return timed.Send(lane, part, bytes.subspan(offset, size)).status();
  }));
  v1::FinishUploadRequest finish;
  finish.set_upload(upload.name());
  ASSIGN_OR_RETURN(const v1::FinishUploadResponse finished,
                   Call(timed).Unary(connection_->data, &Stub::FinishUpload, finish));
  upload.Release();
  return Adopt(finished.handle());
}

absl::StatusOr<v1::DownloadResponse> Client::Describe(const std::string& handle) const {
  v1::DownloadRequest request;
  request.set_handle(handle);
  request.set_limit_bytes(0);
  return Receive(0, request, {});
}

absl::Status Client::DownloadBytes(const std::string& handle, v1::ElementType type,
                                   const SharedSegment* segment, Destination destination) const {
  const Client timed = WithClockStarted();
  ASSIGN_OR_RETURN(const v1::DownloadResponse described, timed.Describe(handle));
  const bool is_file = type == v1::ELEMENT_TYPE_UNSPECIFIED;
  if (!is_file && described.element_type() != type) {
    return absl::InvalidArgumentError(Quote(handle) + " does not hold elements of this type");
  }
  const std::span<std::byte> to = destination(described.size_bytes());
  if (std::ssize(to) != described.size_bytes()) {
    return absl::InvalidArgumentError(
        absl::StrCat(Quote(handle), " has ", described.size_bytes(), " bytes, not ", to.size()));
  }
  v1::DownloadRequest whole;
  whole.set_handle(handle);
  if (segment != nullptr) {
    ASSIGN_OR_RETURN(*whole.mutable_shared_memory(), LocationIn(to, *segment));
  }
  if (segment != nullptr || is_file) return timed.Receive(0, whole, to).status();
  return TransferInParallel(to.size(), [&](size_t lane, size_t offset, size_t size) {
    v1::DownloadRequest part = whole;
    part.set_offset_bytes(offset);
    part.set_limit_bytes(size);
    return timed.Receive(lane, part, to.subspan(offset, size)).status();
  });
}

absl::StatusOr<std::string> Client::DownloadFile(const std::string& handle) const {
  std::string bytes;
  RETURN_IF_ERROR(DownloadBytes(handle, v1::ELEMENT_TYPE_UNSPECIFIED, nullptr, [&](size_t size) {
    bytes.resize(size);
    return std::as_writable_bytes(std::span(bytes));
  }));
  return bytes;
}

}  // namespace quern::client
