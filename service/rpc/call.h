#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include <atomic>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "service/access/gatekeeper.h"
#include "service/jobs/job_queue.h"
#include "service/runtime.h"

namespace quern::service {

struct Daemon {
  Runtime& runtime;
  const Gatekeeper& gatekeeper;
  JobQueue* jobs;  // Null without a state folder.
};

// One RPC, as its handler sees it.
class Call final : public Resources {
 public:
  struct Input {
    const AnyCollection* collection;
    AnyData data;
  };

  // Identifies the caller, admits the call and runs `handler`. Then counts and logs the call, and
  // gives its status the standard details. `request` is null if the handler counts its own bytes.
  static grpc::Status Serve(Daemon daemon, grpc::ServerContext* context, std::string_view method,
                            const Message* request, absl::FunctionRef<absl::Status(Call&)> handler);

  // The whole handler of a registered workload's method.
  static grpc::Status ServeWorkload(Daemon daemon, grpc::ServerContext* context,
                                    std::string_view method, const Message& request,
                                    Message& response);

  Runtime& runtime() const { return daemon_.runtime; }
  // NO_JOB_STORE if the daemon has none.
  absl::StatusOr<JobQueue*> jobs() const;
  const std::string& identity() const { return identity_; }
  const std::string& request_id() const { return request_id_; }
  absl::Time deadline() const { return absl::FromChrono(context_.deadline()); }

  // The deadline, a cancellation or the daemon's end. Thread-safe.
  absl::Status ShouldStop();

  // Counts bytes that the call holds against the daemon's limit. A daemon that is draining refuses,
  // and waits for the leases that it has given.
  absl::StatusOr<Lease> Hold(size_t bytes);

  // Reads, places and runs an order. `execute` takes the run to its end.
  absl::Status Compute(const Runtime::Order& order, Message& response,
                       absl::FunctionRef<absl::Status(Run&)> execute);

  // Runs one message of a stream, which is the request of a registered workload that makes no
  // handles. Thread-safe.
  absl::Status ComputeBatch(const Message& request, Message& response);

  absl::Status Delete(const std::string& handle);

  // The data that has been fetched, by handle.
  const std::map<std::string, Input>& inputs() const { return inputs_; }

 private:
  Call(Daemon daemon, grpc::ServerContext& context);

  absl::Status AdmitAndHandle(const Message* request,
                              absl::FunctionRef<absl::Status(Call&)> handler);
  void Record(std::string_view method, const absl::Status& status) const;
  // Runs a registered workload's request for as long as `caller` lets it.
  absl::Status ComputeFor(Call& caller, const Message& request, Message& response);
  // The job whose response has this handle, or 0.
  absl::StatusOr<int64_t> JobWithOutput(const std::string& handle) const;

  absl::StatusOr<AnyData> Find(const AnyCollection& collection, const std::string& handle) override;
  absl::Status Keep(const AnyCollection& collection, const std::string& handle,
                    AnyData data) override;

  Daemon daemon_;
  grpc::ServerContext& context_;
  const absl::Time start_ = absl::Now();
  const std::string request_id_;
  std::string identity_;
  std::map<std::string, Input> inputs_;
  std::vector<std::string> outputs_;
  std::atomic<int64_t> next_cancellation_check_;  // In Unix nanoseconds.
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace quern::service
