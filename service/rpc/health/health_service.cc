#include "service/rpc/health/health_service.h"

#include "grpc/health/v1/health.grpc.pb.h"

namespace quern::service {
namespace {

namespace health = grpc::health::v1;
using Answer = health::HealthCheckResponse;

grpc::Status Refusal(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

class HealthService final : public health::Health::Service {
 public:
  explicit HealthService(Runtime& runtime) : runtime_(runtime) {}

  grpc::Status Check(grpc::ServerContext* /*context*/, const health::HealthCheckRequest* request,
                     Answer* response) override {
    if (const absl::Status status = ReceivedRequest().DecodeSmall(); !status.ok())
      return Refusal(status);
    response->set_status(StatusOf(request->service()));
    if (response->status() != Answer::SERVICE_UNKNOWN) return grpc::Status::OK;
    return {grpc::StatusCode::NOT_FOUND, "there is no such service"};
  }

  grpc::Status Watch(grpc::ServerContext* context, const health::HealthCheckRequest* request,
                     grpc::ServerWriter<Answer>* writer) override {
    if (const absl::Status status = ReceivedRequest().DecodeSmall(); !status.ok())
      return Refusal(status);
    const absl::StatusOr<Lease> place = watchers_.Take("");
    if (!place.ok()) return Refusal(place.status());
    for (Answer answer; !context->IsCancelled(); absl::SleepFor(absl::Milliseconds(50))) {
      const bool is_last = runtime_.calls_must_stop();
      if (const auto status = StatusOf(request->service()); status != answer.status()) {
        answer.set_status(status);
        writer->Write(answer);
      }
      if (is_last) break;
    }
    return grpc::Status::OK;
  }

 private:
  Answer::ServingStatus StatusOf(const std::string& service) const {
    const auto* known = google::protobuf::DescriptorPool::generated_pool();
    if (!service.empty() && known->FindServiceByName(service) == nullptr) {
      return Answer::SERVICE_UNKNOWN;
    }
    const bool serves = !runtime_.is_draining() && runtime_.device_pool().health().ok();
    return serves ? Answer::SERVING : Answer::NOT_SERVING;
  }

  Runtime& runtime_;
  // They need no token, so they may not take the threads that calls need.
  Quota watchers_{128, "health watchers"};
};

}  // namespace

NamedService MakeHealthService(Daemon daemon) {
  return {health::Health::service_full_name(), std::make_unique<HealthService>(daemon.runtime)};
}

}  // namespace quern::service
