#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "quern/v1/data.grpc.pb.h"
#include "service/rpc/arrays.h"
#include "service/rpc/files.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

constexpr size_t kChunkBytes = size_t{1} << 20;

absl::Status CheckDeclaration(const v1::UploadRequest& first) {
  const int64_t size = first.size_bytes();
  switch (first.element_type()) {
    case v1::ELEMENT_TYPE_UNSPECIFIED:
      if (size >= 0 && size <= kMaxFileBytes) return absl::OkStatus();
      return InvalidInput("upload", absl::StrCat("a file may have ", FormatBytes(kMaxFileBytes),
                                                 ", not ", size, " bytes"));
    case v1::ELEMENT_TYPE_F64:
      if (size >= 0 && size % sizeof(double) == 0) return absl::OkStatus();
      return InvalidInput("upload", absl::StrCat(size, " bytes are not a whole number of doubles"));
    default:
      return InvalidInput("upload", "its element_type is unknown");
  }
}

absl::StatusOr<std::string> Receive(Call& call, grpc::ServerReader<v1::UploadRequest>& reader) {
  v1::UploadRequest message;
  if (!reader.Read(&message)) return InvalidInput("upload", "it has no messages");
  RETURN_IF_ERROR(CheckDeclaration(message));
  const bool is_array = message.element_type() == v1::ELEMENT_TYPE_F64;
  ASSIGN_OR_RETURN(const Lease in_progress, call.Hold(message.chunk().size()));
  // Once it is allocated, the budget sees it without a reservation.
  RETURN_IF_ERROR(call.host_memory().Reserve(message.size_bytes()).status());
  ASSIGN_OR_RETURN(HostBuffer buffer, HostBuffer::Allocate(message.size_bytes()));

  size_t received = 0;
  do {
    const size_t offset = std::exchange(received, received + message.chunk().size());
    if (received > buffer.size()) break;
    std::ranges::copy(message.chunk(), buffer.As<char>().data() + offset);
  } while (reader.Read(&message));
  if (received != buffer.size()) {
    return InvalidInput(
        "upload", absl::StrCat("size_bytes is ", buffer.size(), ", but ", received, " arrived"));
  }
  if (!is_array) return call.Add(kFiles, std::make_shared<ResidentData>(std::move(buffer)));
  return call.Add(
      kArrays, std::make_shared<formula::Column>(formula::Column::FromNumbers(std::move(buffer))));
}

absl::Status SendChunks(const ResidentData& data,
                        grpc::ServerWriter<v1::DownloadResponse>& writer) {
  ASSIGN_OR_RETURN(std::span<const char> bytes, data.OnHost<char>());
  v1::DownloadResponse message;
  message.set_size_bytes(bytes.size());
  do {
    const size_t size = std::min(bytes.size(), kChunkBytes);
    message.set_chunk(bytes.data(), size);
    bytes = bytes.subspan(size);
    if (!writer.Write(message)) return absl::CancelledError("the caller went away");
  } while (!bytes.empty());
  return absl::OkStatus();
}

absl::Status Send(Call& call, const std::string& handle,
                  grpc::ServerWriter<v1::DownloadResponse>& writer) {
  if (kArrays.Has(handle)) {
    ASSIGN_OR_RETURN(const auto array, call.Get(kArrays, handle));
    return SendChunks(*array->cells, writer);
  }
  ASSIGN_OR_RETURN(const auto file, call.Get(kFiles, handle));
  return SendChunks(*file, writer);
}

class DataService final : public v1::DataService::Service {
 public:
  explicit DataService(Daemon daemon) : daemon_(daemon) {}

  grpc::Status Upload(grpc::ServerContext* context, grpc::ServerReader<v1::UploadRequest>* reader,
                      v1::UploadResponse* response) override {
    return Call::Serve(daemon_, context, "DataService/Upload", /*request=*/nullptr,
                       [&](Call& call) -> absl::Status {
                         ASSIGN_OR_RETURN(*response->mutable_handle(), Receive(call, *reader));
                         return absl::OkStatus();
                       });
  }

  grpc::Status Download(grpc::ServerContext* context, const v1::DownloadRequest* request,
                        grpc::ServerWriter<v1::DownloadResponse>* writer) override {
    return Call::Serve(daemon_, context, "DataService/Download", /*request=*/nullptr,
                       [&](Call& call) -> absl::Status {
                         // A daemon that is draining allows this, since it is how a call's large
                         // result is collected.
                         ASSIGN_OR_RETURN(const Lease in_progress,
                                          call.runtime().queued_bytes().Take(call.identity()));
                         return Send(call, request->handle(), *writer);
                       });
  }

  grpc::Status Delete(grpc::ServerContext* context, const v1::DeleteRequest* request,
                      v1::DeleteResponse* /*response*/) override {
    return Call::Serve(daemon_, context, "DataService/Delete", request,
                       [&](Call& call) { return call.Delete(request->handle()); });
  }

 private:
  Daemon daemon_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDataService(Daemon daemon) {
  return std::make_unique<DataService>(daemon);
}

}  // namespace quern::service
