#include "service/rpc/devices/device_service.h"

#include "base/version.h"
#include "quern/v1/devices.grpc.pb.h"
#include "service/rpc/devices/usage.h"

namespace quern::service {
namespace {

absl::Status ListDevices(const DevicePool& device_pool, v1::ListDevicesResponse& response) {
  response.set_version(kVersion);
  for (const ScheduledDevice& scheduled : device_pool.devices()) {
    const DeviceInfo& info = scheduled.device.info();
    v1::Device& listed = *response.add_devices();
    listed.set_id(info.id);
    listed.set_name(info.name);
    listed.set_runtime(info.runtime);
    listed.set_accelerator(info.is_accelerator);
    listed.set_compute_units(info.compute_units);
    listed.set_memory_bytes(info.memory_bytes);
    listed.set_queue_length(scheduled.physical.queue.length());
    if (scheduled.is_alias())
      listed.set_same_card_as(scheduled.physical.devices.front()->info().id);
  }
  for (const UnavailableDevice& absent : device_pool.unavailable()) {
    v1::UnavailableDevice& listed = *response.add_unavailable();
    listed.set_id(absent.id);
    listed.set_reason(absent.reason);
  }
  return absl::OkStatus();
}

using PingStream = grpc::ServerReaderWriter<v1::StreamPingsResponse, v1::StreamPingsRequest>;

absl::Status AnswerPings(Call& call, PingStream& stream) {
  v1::StreamPingsResponse response;
  for (v1::StreamPingsRequest request; true; stream.Write(response)) {
    ASSIGN_OR_RETURN(const bool has_request, call.Read(stream, request));
    if (!has_request) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Lease bytes, call.ReserveBytes(request.payload().size()));
    response.mutable_payload()->swap(*request.mutable_payload());
  }
}

class DeviceService final : public v1::DeviceService::Service {
 public:
  explicit DeviceService(Daemon daemon) : daemon_(daemon) {}

  grpc::Status ListDevices(grpc::ServerContext* context, const v1::ListDevicesRequest* /*request*/,
                           v1::ListDevicesResponse* response) override {
    return Call::Serve(daemon_, context, "DeviceService/ListDevices", [&](Call& call) {
      return service::ListDevices(call.runtime().device_pool(), *response);
    });
  }

  grpc::Status ListUsage(grpc::ServerContext* context, const v1::ListUsageRequest* /*request*/,
                         v1::ListUsageResponse* response) override {
    return Call::Serve(daemon_, context, "DeviceService/ListUsage", [&](Call& call) {
      service::ListUsage(daemon_, call.caller(), *response);
      return absl::OkStatus();
    });
  }

  grpc::Status Ping(grpc::ServerContext* context, const v1::PingRequest* request,
                    v1::PingResponse* response) override {
    return Call::Serve(daemon_, context, "DeviceService/Ping", [&](Call&) {
      response->set_payload(request->payload());
      return absl::OkStatus();
    });
  }

  grpc::Status StreamPings(grpc::ServerContext* context, PingStream* stream) override {
    return Call::Serve(daemon_, context, "DeviceService/StreamPings",
                       [&](Call& call) { return AnswerPings(call, *stream); });
  }

 private:
  Daemon daemon_;
};

}  // namespace

NamedService MakeDeviceService(Daemon daemon) {
  return {v1::DeviceService::service_full_name(), std::make_unique<DeviceService>(daemon)};
}

}  // namespace quern::service
