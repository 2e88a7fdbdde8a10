#include "service/rpc/data/transfers.h"

#include <algorithm>
#include <optional>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "backends/cpu/cpu.h"
#include "backends/cpu/try_in_parallel.h"
#include "backends/upload_buffer.h"
#include "base/arithmetic.h"
#include "base/errors.h"
#include "base/shared_memory.h"
#include "service/rpc/arrays/array_messages.h"
#include "service/rpc/common/files.h"

namespace quern::service {
namespace {

// Chunks stay under the 4 MiB that clients accept by default.
constexpr size_t kChunkBytes = size_t{2} << 20;

constexpr AnyCollection kUploads{"uploads"};

struct Upload {
  std::optional<int> type;  // None for a file.
  std::unique_ptr<UploadBuffer> data;
};

absl::StatusOr<const ScheduledDevice*> DestinationOf(Call& call, const std::string& device) {
  const DevicePool& device_pool = call.runtime().device_pool();
  ASSIGN_OR_RETURN(const auto devices,
                   device_pool.Select(device.empty() || device == "auto" ? "cpu" : device));
  if (devices.size() != 1) return InvalidInput("upload", "it can go to only one device");
  return devices.front();
}

// For a StartUploadRequest or an UploadRequest.
absl::StatusOr<Upload> Begin(Call& call, const auto& request) {
  Upload upload;
  const int64_t size = request.size_bytes();
  if (request.element_type() != v1::ELEMENT_TYPE_UNSPECIFIED) {
    ASSIGN_OR_RETURN(upload.type, ReadElementType(request.element_type(), size, "upload"));
  } else if (size < 0 || size > kMaxFileBytes) {
    return InvalidInput("upload", absl::StrCat("a file may have ", FormatBytes(kMaxFileBytes),
                                               ", not ", size, " bytes"));
  }
  // Files are parsed on the host.
  ASSIGN_OR_RETURN(const ScheduledDevice* scheduled,
                   DestinationOf(call, upload.type ? request.device() : ""));
  ASSIGN_OR_RETURN(const Lease room, scheduled->physical.memory.Reserve(size));
  ASSIGN_OR_RETURN(upload.data, UploadBuffer::Create(scheduled->device.AsGpu(), size));
  return upload;
}

absl::StatusOr<std::shared_ptr<const Upload>> FindUpload(Call& call, const std::string& name) {
  if (!kUploads.Has(name)) return InvalidInput("upload", Quote(name) + " is not from StartUpload");
  ASSIGN_OR_RETURN(const AnyData upload, call.runtime().handles().Get(call.identity(), name));
  return std::static_pointer_cast<const Upload>(upload);
}

absl::StatusOr<std::string> Finish(Call& call, const Upload& upload) {
  ASSIGN_OR_RETURN(std::shared_ptr<const ResidentData> data, upload.data->Finish());
  if (!upload.type) return call.Add(kFiles, std::move(data));
  return call.Add(kArrays, std::make_shared<arrays::Array>(*upload.type, std::move(data)));
}

// A chunk still lies in the buffers that gRPC read it into, and is copied once from there.
absl::Status ReceiveChunks(Call& call, grpc::ServerReader<v1::UploadRequest>& reader,
                           v1::UploadRequest& message, size_t offset, UploadBuffer& data) {
  for (bool has_message = true; has_message;) {
    const absl::Cord& chunk = message.chunk();
    absl::Cord::CharIterator next = chunk.char_begin();
    RETURN_IF_ERROR(call.runtime().device_pool().Diagnose(
        data.Write(offset, chunk.size(), [&](std::span<std::byte> to) {
          while (!to.empty()) {
            const std::string_view piece = absl::Cord::ChunkRemaining(next).substr(0, to.size());
            std::memcpy(to.data(), piece.data(), piece.size());
            to = to.subspan(piece.size());
            absl::Cord::Advance(&next, piece.size());
          }
          return absl::OkStatus();
        })));
    offset += chunk.size();
    ASSIGN_OR_RETURN(has_message, call.Read(reader, message));
  }
  return absl::OkStatus();
}

absl::StatusOr<ClientSegment> OpenSegment(Call& call, const v1::SharedMemory& place, size_t size,
                                          bool for_writing) {
  if (!call.runtime().allows_shared_memory()) {
    return WithReason(
        absl::FailedPreconditionError("the daemon was not started with --shared-memory"),
        "NO_SHARED_MEMORY");
  }
  return ClientSegment::Open(place.secret(), place.offset_bytes(), size, for_writing);
}

// Copies between memories on every processor, as the caller's host work.
absl::Status CopyInPieces(Call& call, size_t bytes,
                          absl::FunctionRef<absl::Status(size_t offset, size_t size)> copy) {
  constexpr size_t kPieceBytes = size_t{4} << 20;
  const auto copy_piece = [&](size_t piece) {
    const size_t offset = piece * kPieceBytes;
    return copy(offset, std::min(kPieceBytes, bytes - offset));
  };
  return call.OnHost([&] {
    return TryInParallel(call.runtime().device_pool().cpu().threads(),
                         DivideRoundingUp(bytes, kPieceBytes), copy_piece);
  });
}

absl::Status ReceiveShared(Call& call, const v1::SharedMemory& place, UploadBuffer& data) {
  ASSIGN_OR_RETURN(const ClientSegment segment, OpenSegment(call, place, data.size(), false));
  return CopyInPieces(call, data.size(), [&](size_t offset, size_t size) {
    return data.Write(offset, size, [&](std::span<std::byte> to) {
      return segment.Read(std::exchange(offset, offset + to.size()), to);
    });
  });
}

absl::Status SendShared(Call& call, const v1::SharedMemory& place, const ResidentData& data,
                        size_t first, size_t total) {
  ASSIGN_OR_RETURN(const ClientSegment segment, OpenSegment(call, place, total, true));
  return CopyInPieces(call, total, [&](size_t offset, size_t size) {
    return data.Read(first + offset, size, [&](std::span<const std::byte> from) {
      return segment.Write(std::exchange(offset, offset + from.size()), from);
    });
  });
}

// Bytes on the host go to gRPC where they lie, and keep their data alive until they are sent.
absl::StatusOr<absl::Cord> ChunkOf(const std::shared_ptr<const ResidentData>& data, bool is_on_host,
                                   size_t offset, size_t size) {
  absl::Cord chunk;
  RETURN_IF_ERROR(data->Read(offset, size, [&](std::span<const std::byte> bytes) {
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    chunk.Append(is_on_host ? absl::MakeCordFromExternal(text, [data] {})
                            : absl::Cord(std::string(text)));
    return absl::OkStatus();
  }));
  return chunk;
}

}  // namespace

absl::StatusOr<std::string> Receive(Call& call, grpc::ServerReader<v1::UploadRequest>& reader) {
  v1::UploadRequest message;
  ASSIGN_OR_RETURN(const bool has_message, call.Read(reader, message));
  if (!has_message) return InvalidInput("upload", "it has no messages");
  ASSIGN_OR_RETURN(const Lease in_progress, call.ReserveBytes(message.chunk().size()));
  if (message.has_shared_memory() && (!message.upload().empty() || !message.chunk().empty())) {
    return InvalidInput("upload", "one through shared memory has neither parts nor chunks");
  }
  if (!message.upload().empty()) {
    ASSIGN_OR_RETURN(const std::shared_ptr<const Upload> upload,
                     FindUpload(call, message.upload()));
    RETURN_IF_ERROR(ReceiveChunks(call, reader, message, message.offset_bytes(), *upload->data));
    return "";
  }
  ASSIGN_OR_RETURN(const Upload upload, Begin(call, message));
  RETURN_IF_ERROR(message.has_shared_memory()
                      ? ReceiveShared(call, message.shared_memory(), *upload.data)
                      : ReceiveChunks(call, reader, message, 0, *upload.data));
  return Finish(call, upload);
}

absl::StatusOr<std::string> StartReceiving(Call& call, const v1::StartUploadRequest& request) {
  ASSIGN_OR_RETURN(Upload upload, Begin(call, request));
  std::string name = kUploads.NewHandle();
  RETURN_IF_ERROR(call.runtime().handles().Add(call.identity(), name,
                                               std::make_shared<const Upload>(std::move(upload))));
  return name;
}

absl::StatusOr<std::string> FinishReceiving(Call& call, const std::string& upload) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const Upload> found, FindUpload(call, upload));
  ASSIGN_OR_RETURN(std::string handle, Finish(call, *found));
  call.Delete(upload).IgnoreError();
  return handle;
}

absl::Status Send(Call& call, const v1::DownloadRequest& request,
                  grpc::ServerWriter<v1::DownloadResponse>& writer) {
  v1::DownloadResponse message;
  std::shared_ptr<const ResidentData> data;
  if (kArrays.Has(request.handle())) {
    ASSIGN_OR_RETURN(const auto array, call.Get(kArrays, request.handle()));
    message.set_element_type(kElementTypes[array->type]);
    data = array->data;
  } else {
    ASSIGN_OR_RETURN(data, call.Get(kFiles, request.handle()));
  }
  message.set_size_bytes(data->size());
  size_t offset = request.offset_bytes();
  if (offset > data->size() || request.limit_bytes() < 0) {
    return InvalidInput("download", absl::StrCat("its offset must be from 0 to ", data->size(),
                                                 ", and its limit must not be negative"));
  }
  size_t end = data->size();
  if (request.has_limit_bytes()) end = std::min<size_t>(end, offset + request.limit_bytes());
  if (request.has_shared_memory()) {
    RETURN_IF_ERROR(SendShared(call, request.shared_memory(), *data, offset, end - offset));
    offset = end;
  }
  const bool is_on_host = data->IsOn(call.runtime().device_pool().cpu());
  do {
    const size_t size = std::min(end - offset, kChunkBytes);
    ASSIGN_OR_RETURN(const absl::Cord chunk, ChunkOf(data, is_on_host, offset, size));
    message.set_chunk(chunk);
    if (!writer.Write(message)) return absl::CancelledError("the caller went away");
    offset += size;
  } while (offset < end);
  return absl::OkStatus();
}

}  // namespace quern::service
