#include "service/rpc/data/data_service.h"

#include "quern/v1/data.grpc.pb.h"
#include "service/rpc/data/transfers.h"

namespace quern::service {
namespace {

absl::Status Put(absl::StatusOr<std::string> handle, std::string* field) {
  ASSIGN_OR_RETURN(*field, std::move(handle));
  return absl::OkStatus();
}

class DataService final : public v1::DataService::Service {
 public:
  explicit DataService(Daemon daemon) : daemon_(daemon) {}

  grpc::Status Upload(grpc::ServerContext* context, grpc::ServerReader<v1::UploadRequest>* reader,
                      v1::UploadResponse* response) override {
    return Call::Serve(daemon_, context, "DataService/Upload", [&](Call& call) {
      return Put(Receive(call, *reader), response->mutable_handle());
    });
  }

  grpc::Status StartUpload(grpc::ServerContext* context, const v1::StartUploadRequest* request,
                           v1::StartUploadResponse* response) override {
    return Call::Serve(daemon_, context, "DataService/StartUpload", [&](Call& call) {
      return Put(StartReceiving(call, *request), response->mutable_upload());
    });
  }

  grpc::Status FinishUpload(grpc::ServerContext* context, const v1::FinishUploadRequest* request,
                            v1::FinishUploadResponse* response) override {
    return Call::Serve(daemon_, context, "DataService/FinishUpload", [&](Call& call) {
      return Put(FinishReceiving(call, request->upload()), response->mutable_handle());
    });
  }

  grpc::Status Download(grpc::ServerContext* context, const v1::DownloadRequest* request,
                        grpc::ServerWriter<v1::DownloadResponse>* writer) override {
    return Call::ServeWhileDraining(daemon_, context, "DataService/Download",
                                    [&](Call& call) { return Send(call, *request, *writer); });
  }

  grpc::Status Delete(grpc::ServerContext* context, const v1::DeleteRequest* request,
                      v1::DeleteResponse* /*response*/) override {
    return Call::Serve(daemon_, context, "DataService/Delete",
                       [&](Call& call) { return call.Delete(request->handle()); });
  }

 private:
  Daemon daemon_;
};

}  // namespace

NamedService MakeDataService(Daemon daemon) {
  return {v1::DataService::service_full_name(), std::make_unique<DataService>(daemon)};
}

}  // namespace quern::service
