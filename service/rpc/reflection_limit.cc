#include "service/rpc/reflection_limit.h"

#include <grpc/grpc.h>
#include <grpcpp/server_context.h>

#include <list>
#include <string_view>

#include "absl/synchronization/mutex.h"

namespace quern::service {
namespace {

using grpc::experimental::InterceptionHookPoints;
using grpc::experimental::Interceptor;
using grpc::experimental::InterceptorBatchMethods;
using grpc::experimental::ServerRpcInfo;

class OpenStreams {
 public:
  explicit OpenStreams(size_t limit) : limit_(limit) {}

  void Add(grpc_call* stream) {
    const absl::MutexLock lock(mutex_);
    streams_.push_back(stream);
    if (streams_.size() <= limit_) return;
    grpc_call_cancel_with_status(streams_.front(), GRPC_STATUS_UNAVAILABLE,
                                 "this reflection stream was idle, and too many are open", nullptr);
    streams_.pop_front();
  }

  void NoteUse(grpc_call* stream) {
    const absl::MutexLock lock(mutex_);
    if (streams_.remove(stream) > 0) streams_.push_back(stream);
  }

  void Remove(grpc_call* stream) {
    const absl::MutexLock lock(mutex_);
    streams_.remove(stream);
  }

 private:
  const size_t limit_;
  absl::Mutex mutex_;
  std::list<grpc_call*> streams_ ABSL_GUARDED_BY(mutex_);  // Longest idle first.
};

class StreamWatcher final : public Interceptor {
 public:
  StreamWatcher(OpenStreams& streams, ServerRpcInfo& info) : streams_(streams), info_(info) {}

  // A handler sends its status while its call still exists, however it ends.
  void Intercept(InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(InterceptionHookPoints::POST_RECV_INITIAL_METADATA)) {
      call_ = info_.server_context()->c_call();
      streams_.Add(call_);
    } else if (batch->QueryInterceptionHookPoint(InterceptionHookPoints::POST_RECV_MESSAGE)) {
      streams_.NoteUse(call_);
    } else if (batch->QueryInterceptionHookPoint(InterceptionHookPoints::PRE_SEND_STATUS)) {
      streams_.Remove(call_);
    }
    batch->Proceed();
  }

 private:
  OpenStreams& streams_;
  ServerRpcInfo& info_;
  grpc_call* call_ = nullptr;
};

class ReflectionLimit final : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit ReflectionLimit(size_t max_streams) : streams_(max_streams) {}

  Interceptor* CreateServerInterceptor(ServerRpcInfo* info) override {
    if (!std::string_view(info->method()).starts_with("/grpc.reflection.")) return nullptr;
    return new StreamWatcher(streams_, *info);
  }

 private:
  OpenStreams streams_;
};

}  // namespace

std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> MakeReflectionLimit(
    size_t max_streams) {
  return std::make_unique<ReflectionLimit>(max_streams);
}

}  // namespace quern::service
