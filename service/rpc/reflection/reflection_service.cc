#include "service/rpc/reflection/reflection_service.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "grpc/reflection/v1/reflection.grpc.pb.h"
#include "grpc/reflection/v1alpha/reflection.grpc.pb.h"
#include "service/rpc/common/received_request.h"
#include "service/rpc/reflection/descriptor_lookup.h"

namespace quern::service {
namespace {

namespace reflection = grpc::reflection;
using Stream = grpc::ServerReaderWriter<reflection::v1::ServerReflectionResponse,
                                        reflection::v1::ServerReflectionRequest>;

constexpr size_t kMaxStreams = 128;

// Serves the streams of both versions. Thread-safe.
class Reflection {
 public:
  explicit Reflection(std::vector<std::string> services) : services_(std::move(services)) {}

  grpc::Status Serve(grpc::ServerContext& context, Stream& stream) {
    Add(context);
    grpc::Status status = AnswerAll(context, stream);
    const std::scoped_lock lock(mutex_);
    streams_.remove(&context);
    return status;
  }

 private:
  grpc::Status AnswerAll(grpc::ServerContext& context, Stream& stream) {
    for (reflection::v1::ServerReflectionRequest request; stream.Read(&request);) {
      if (const absl::Status status = ReceivedRequest().DecodeSmall(); !status.ok()) {
        return {grpc::StatusCode::INVALID_ARGUMENT, std::string(status.message())};
      }
      NoteUse(context);
      stream.Write(LookUpDescriptors(request, services_));
    }
    return grpc::Status::OK;
  }

  void Add(grpc::ServerContext& context) {
    const std::scoped_lock lock(mutex_);
    streams_.push_back(&context);
    if (streams_.size() <= kMaxStreams) return;
    streams_.front()->TryCancel();
    streams_.pop_front();
  }

  void NoteUse(grpc::ServerContext& context) {
    const std::scoped_lock lock(mutex_);
    if (streams_.remove(&context) > 0) streams_.push_back(&context);
  }

  const std::vector<std::string> services_;
  std::mutex mutex_;
  std::list<grpc::ServerContext*> streams_ ABSL_GUARDED_BY(mutex_);  // Longest idle first.
};

template <typename Version>
class ReflectionService final : public Version::Service {
 public:
  explicit ReflectionService(std::shared_ptr<Reflection> shared) : shared_(std::move(shared)) {}

  grpc::Status ServerReflectionInfo(grpc::ServerContext* context, Stream* stream) override {
    return shared_->Serve(*context, *stream);
  }

 private:
  const std::shared_ptr<Reflection> shared_;
};

}  // namespace

std::vector<NamedService> MakeReflectionServices(std::vector<std::string> other_services) {
  using V1 = reflection::v1::ServerReflection;
  using V1Alpha = reflection::v1alpha::ServerReflection;
  std::vector<std::string> names = std::move(other_services);
  names.insert(names.end(), {V1::service_full_name(), V1Alpha::service_full_name()});
  std::ranges::sort(names);
  const auto shared = std::make_shared<Reflection>(std::move(names));
  std::vector<NamedService> services;
  services.emplace_back(V1::service_full_name(), std::make_unique<ReflectionService<V1>>(shared));
  services.emplace_back(V1Alpha::service_full_name(),
                        std::make_unique<ReflectionService<V1Alpha>>(shared));
  return services;
}

}  // namespace quern::service
