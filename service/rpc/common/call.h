// One RPC as its handler sees it: who is calling, its limits and its handles, and the way to run
// its work. Every handler but those of health and reflection starts with Call::Serve.

#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/memory_budget.h"
#include "service/access/authenticator.h"
#include "service/jobs/job_queue.h"
#include "service/rpc/common/call_counts.h"
#include "service/rpc/common/received_request.h"
#include "service/runtime.h"

namespace quern::service {

// The long-lived parts of the daemon, which every handler gets.
struct Daemon {
  Runtime& runtime;
  Authenticator& authenticator;
  CallCounts& calls;
  JobQueue* jobs;  // Null without a state folder.
};

class Call final : public Resources {
 public:
  struct Input {
    const AnyCollection* collection;
    AnyData data;
  };

  // Identifies the caller, admits the call, decodes its request and runs `handler`. Then counts and
  // logs the call, and gives its status the standard details. Until `handler` runs, the request is
  // empty.
  static grpc::Status Serve(Daemon daemon, grpc::ServerContext* context, std::string_view method,
                            absl::FunctionRef<absl::Status(Call&)> handler);
  // The same, but also while the daemon drains, for collecting the results of earlier calls.
  static grpc::Status ServeWhileDraining(Daemon daemon, grpc::ServerContext* context,
                                         std::string_view method,
                                         absl::FunctionRef<absl::Status(Call&)> handler);

  // The whole handler of a method that is registered with the Runtime.
  static grpc::Status ServeComputation(Daemon daemon, grpc::ServerContext* context,
                                       const Message& request, Message& response);

  Runtime& runtime() const { return daemon_.runtime; }
  // NO_JOB_STORE if the daemon has none.
  absl::StatusOr<JobQueue*> jobs() const;
  const Caller& caller() const { return caller_; }
  const std::string& identity() const { return caller_.identity; }
  const std::string& request_id() const { return request_id_; }
  absl::Time deadline() const { return absl::FromChrono(context_.deadline()); }

  // The deadline, a cancellation or the daemon's end. Thread-safe.
  absl::Status ShouldStop();

  // Counts a request's bytes against --max-queued-bytes. A daemon that is draining refuses,
  // and waits for the leases that it has given.
  absl::StatusOr<Lease> ReserveBytes(size_t bytes);

  // Runs parsing, writing or the like as the caller's host work; see RunOnHost. Thread-safe.
  absl::Status OnHost(absl::FunctionRef<absl::Status()> work, double weight = 1);

  // Reads and decodes the next message of a stream. False at its end.
  template <typename Stream, typename Request>
  absl::StatusOr<bool> Read(Stream& stream, Request& request) {
    if (!stream.Read(&request)) return false;
    ReceivedRequest received;
    RETURN_IF_ERROR(OnHost([&] { return received.Decode(); }));
    return true;
  }

  // PRIORITY_NOT_ALLOWED if the caller may not use it.
  absl::Status CheckPriority(v1::Priority priority) const;

  // Parses the request, chooses its devices, runs it and fills in the response.
  absl::Status Compute(const WorkRequest& request, Message& response);
  // The same, for a caller that calls Run::Execute itself, in `execute`.
  absl::Status Compute(const WorkRequest& request, Message& response,
                       absl::FunctionRef<absl::Status(Run&)> execute);

  // Runs one message of a stream, which is the request of a registered method that makes no
  // handles. Thread-safe.
  absl::Status ComputeBatch(const Message& request, Message& response);

  absl::Status Delete(const std::string& handle);

  // The data that has been fetched, by handle.
  const std::map<std::string, Input>& inputs() const { return inputs_; }

 private:
  Call(Daemon daemon, grpc::ServerContext& context);

  grpc::Status Serve(std::string_view method, absl::FunctionRef<absl::Status(Call&)> handler);
  absl::Status AdmitAndHandle(absl::FunctionRef<absl::Status(Call&)> handler);
  FairShareKey FairShareKeyOf(double weight) const;
  void Record(std::string_view method, const absl::Status& status) const;
  absl::Status ComputeFor(const Message& message, Message& response);
  // The caller's job whose response has this handle.
  absl::StatusOr<std::optional<JobRecord>> JobWithOutput(const std::string& handle) const;

  absl::StatusOr<AnyData> Find(const AnyCollection& collection, const std::string& handle) override;
  absl::Status Keep(const AnyCollection& collection, const std::string& handle,
                    AnyData data) override;

  Daemon daemon_;
  grpc::ServerContext& context_;
  const absl::Time start_ = absl::Now();
  const std::string request_id_;
  Caller caller_;
  std::string anonymous_peer_;
  std::optional<MemoryMeter> memory_;  // Once the caller is known.
  Call* stream_ = nullptr;             // The call of which this is one message.
  bool outlasts_draining_ = false;
  std::map<std::string, Input> inputs_;
  std::vector<std::string> outputs_;
  std::atomic<int64_t> next_cancellation_check_;  // In Unix nanoseconds.
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace quern::service
