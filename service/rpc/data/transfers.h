// Moves the bytes of uploads and downloads, in gRPC messages or through shared memory. The
// functions that make resident data return its handle.

#pragma once

#include <string>

#include "quern/v1/data.grpc.pb.h"
#include "service/rpc/common/call.h"

namespace quern::service {

absl::StatusOr<std::string> Receive(Call& call, grpc::ServerReader<v1::UploadRequest>& reader);
absl::StatusOr<std::string> StartReceiving(Call& call, const v1::StartUploadRequest& request);
absl::StatusOr<std::string> FinishReceiving(Call& call, const std::string& upload);

absl::Status Send(Call& call, const v1::DownloadRequest& request,
                  grpc::ServerWriter<v1::DownloadResponse>& writer);

}  // namespace quern::service
