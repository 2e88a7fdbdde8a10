#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include <memory>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "kernels/task.h"
#include "quern/v1/common.pb.h"
#include "service/metrics.h"
#include "service/runtime.h"

namespace quern::service {

struct Daemon {
  Runtime& runtime;
  Metrics& metrics;
};

// One RPC, as its handler sees it.
class Call {
 public:
  // Runs `handler`, counts the call and gives its status an ErrorInfo.
  static grpc::Status Serve(Daemon daemon, grpc::ServerContext* context, std::string_view method,
                            absl::FunctionRef<absl::Status(Call&)> handler);

  Runtime& runtime() { return daemon_.runtime; }
  HandleStore& handles() { return daemon_.runtime.handles(); }

  // Takes a task through the device's queue, within the call's deadline and until it is cancelled.
  template <typename Result>
  absl::StatusOr<Result> Run(const Device& device,
                             absl::StatusOr<std::unique_ptr<TaskFor<Result>>> created,
                             v1::Execution& execution) {
    ASSIGN_OR_RETURN(const std::unique_ptr<TaskFor<Result>> task, std::move(created));
    RETURN_IF_ERROR(RunTask(device, *task, execution));
    return task->TakeResult();
  }

 private:
  Call(Daemon daemon, grpc::ServerContext& context, std::string_view method)
      : daemon_(daemon), context_(context), method_(method) {}

  absl::Status RunTask(const Device& device, Task& task, v1::Execution& execution);

  Daemon daemon_;
  grpc::ServerContext& context_;
  std::string_view method_;
};

}  // namespace quern::service
