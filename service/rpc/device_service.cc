#include "base/version.h"
#include "quern/v1/devices.grpc.pb.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

absl::Status ListDevices(const Runtime& runtime, v1::ListDevicesResponse& response) {
  response.set_version(kVersion);
  for (const auto& device : runtime.inventory().devices) {
    const DeviceInfo& info = device->info();
    v1::Device& listed = *response.add_devices();
    listed.set_id(info.id);
    listed.set_name(info.name);
    listed.set_runtime(info.runtime);
    listed.set_accelerator(info.is_accelerator);
    listed.set_compute_units(info.compute_units);
    listed.set_memory_bytes(info.memory_bytes);
    listed.set_queue_length(runtime.QueueLength(*device));
  }
  for (const UnavailableDevice& absent : runtime.inventory().unavailable) {
    v1::UnavailableDevice& listed = *response.add_unavailable();
    listed.set_id(absent.id);
    listed.set_reason(absent.reason);
  }
  return absl::OkStatus();
}

class DeviceService final : public v1::DeviceService::Service {
 public:
  explicit DeviceService(Daemon daemon) : daemon_(daemon) {}

  grpc::Status ListDevices(grpc::ServerContext* context, const v1::ListDevicesRequest* /*request*/,
                           v1::ListDevicesResponse* response) override {
    return Call::Serve(daemon_, context, "DeviceService/ListDevices",
                       [&](Call& call) { return service::ListDevices(call.runtime(), *response); });
  }

 private:
  Daemon daemon_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDeviceService(Daemon daemon) {
  return std::make_unique<DeviceService>(daemon);
}

}  // namespace quern::service
