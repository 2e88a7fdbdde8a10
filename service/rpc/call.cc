#include "service/rpc/call.h"

#include <random>

#include "absl/strings/ascii.h"
#include "service/jobs/job_items.h"
#include "service/log.h"
#include "service/protos.h"

namespace quern::service {
namespace {

constexpr const char* kRequestIdKey = "x-request-id";
// Asking gRPC about cancellation polls its sockets, which takes as long as a small task does.
constexpr absl::Duration kCancellationInterval = absl::Milliseconds(20);

std::string RequestIdOf(const grpc::ServerContext& context) {
  constexpr size_t kMaxBytes = 128;
  const auto given = context.client_metadata().find(kRequestIdKey);
  if (given != context.client_metadata().end() && given->second.size() <= kMaxBytes) {
    std::string id(given->second.begin(), given->second.end());
    if (!id.empty() && std::ranges::all_of(id, absl::ascii_isgraph)) return id;
  }
  static std::atomic<uint64_t> next = uint64_t{std::random_device()()} << 32;
  return absl::StrCat(absl::Hex(next++, absl::kZeroPad16));
}

grpc::Status ToGrpc(const absl::Status& status, grpc::ServerContext& context) {
  if (status.ok()) return grpc::Status::OK;
  if (const std::optional<absl::Duration> delay = RetryDelayOf(status)) {
    context.AddTrailingMetadata("grpc-retry-pushback-ms",
                                absl::StrCat(absl::ToInt64Milliseconds(*delay)));
  }
  const google::rpc::Status details = ToProto(status);
  return {static_cast<grpc::StatusCode>(status.code()), details.message(),
          details.SerializeAsString()};
}

}  // namespace

Call::Call(Daemon daemon, grpc::ServerContext& context)
    : Resources(daemon.runtime.fleet().host_memory()),
      daemon_(daemon),
      context_(context),
      request_id_(RequestIdOf(context)),
      next_cancellation_check_(absl::ToUnixNanos(start_ + kCancellationInterval)) {}

grpc::Status Call::Serve(Daemon daemon, grpc::ServerContext* context, std::string_view method,
                         const Message* request, absl::FunctionRef<absl::Status(Call&)> handler) {
  const CrashRecord::Scope scope(CrashRecord::Scope::kNoJob);
  Call call(daemon, *context);
  absl::Status status = daemon.runtime.fleet().Diagnose(
      CatchExceptions([&] { return call.AdmitAndHandle(request, handler); }));
  // Nobody would learn the handles of a call that has been given up.
  if (status.ok() && !call.outputs_.empty() && context->IsCancelled()) {
    status = absl::CancelledError("the caller went away");
  }
  if (!status.ok()) {
    for (const std::string& handle : call.outputs_) call.Delete(handle).IgnoreError();
  }
  call.Record(method, status);
  context->AddTrailingMetadata(kRequestIdKey, call.request_id_);
  return ToGrpc(status, *context);
}

grpc::Status Call::ServeWorkload(Daemon daemon, grpc::ServerContext* context,
                                 std::string_view method, const Message& request,
                                 Message& response) {
  return Serve(daemon, context, method, &request,
               [&](Call& call) { return call.ComputeFor(call, request, response); });
}

absl::Status Call::ComputeFor(Call& caller, const Message& request, Message& response) {
  ASSIGN_OR_RETURN(const Runtime::Order order, runtime().TakeOrder(request));
  return Compute(order, response,
                 [&](Run& run) { return run.Execute([&] { return caller.ShouldStop(); }); });
}

absl::Status Call::ComputeBatch(const Message& request, Message& response) {
  const CrashRecord::Scope scope(CrashRecord::Scope::kNoJob);
  return runtime().fleet().Diagnose(CatchExceptions([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const Lease bytes, Hold(request.ByteSizeLong()));
    Call batch(daemon_, context_);
    batch.identity_ = identity_;
    return batch.ComputeFor(*this, request, response);
  }));
}

absl::Status Call::AdmitAndHandle(const Message* request,
                                  absl::FunctionRef<absl::Status(Call&)> handler) {
  ASSIGN_OR_RETURN(identity_, daemon_.gatekeeper.Identify(context_));
  ASSIGN_OR_RETURN(const Lease place, runtime().calls().Take(identity_));
  if (request == nullptr) return handler(*this);
  ASSIGN_OR_RETURN(const Lease bytes, Hold(request->ByteSizeLong()));
  return handler(*this);
}

void Call::Record(std::string_view method, const absl::Status& status) const {
  static LogThrottle successes("call");
  static LogThrottle failures("call failed");
  runtime().metrics().CountCall(method, status.code());
  const absl::Time now = absl::Now();
  if (!(status.ok() ? successes : failures).Admits(now)) return;
  const bool is_our_fault = absl::IsInternal(status) || absl::IsDataLoss(status);
  LogLater(is_our_fault ? LogSeverity::kError : LogSeverity::kInfo,
           status.ok() ? "call" : "call failed",
           {{"request_id", request_id_},
            {"method", method},
            {"identity", identity_},
            {"code", absl::StatusCodeToStringView(status.code())},
            {"duration", absl::FormatDuration(absl::Trunc(now - start_, absl::Microseconds(1)))},
            // Other messages may quote the caller's data or handles.
            {"reason", status.ok() ? "" : ReasonOf(status)},
            {"error", is_our_fault ? status.message() : ""}});
}

absl::StatusOr<JobQueue*> Call::jobs() const {
  if (daemon_.jobs != nullptr) return daemon_.jobs;
  return WithReason(
      absl::FailedPreconditionError("this daemon keeps no jobs; start it with --state-dir"),
      "NO_JOB_STORE");
}

absl::Status Call::ShouldStop() {
  if (runtime().calls_must_stop()) return ShuttingDown();
  const absl::Time now = absl::Now();
  if (now >= deadline()) return absl::DeadlineExceededError("the deadline passed");
  int64_t due = next_cancellation_check_;
  if (absl::ToUnixNanos(now) >= due && next_cancellation_check_.compare_exchange_strong(
                                           due, absl::ToUnixNanos(now + kCancellationInterval))) {
    is_cancelled_ = context_.IsCancelled();
  }
  return is_cancelled_ ? absl::CancelledError("the caller went away") : absl::OkStatus();
}

absl::StatusOr<Lease> Call::Hold(size_t bytes) {
  ASSIGN_OR_RETURN(Lease lease,
                   runtime().queued_bytes().Take(identity_, std::max<size_t>(bytes, 1)));
  if (runtime().is_draining()) return ShuttingDown();
  return lease;
}

absl::Status Call::Compute(const Runtime::Order& order, Message& response,
                           absl::FunctionRef<absl::Status(Run&)> execute) {
  ASSIGN_OR_RETURN(const auto candidates, runtime().fleet().Select(order.wishes.device));
  ASSIGN_OR_RETURN(const std::unique_ptr<Computation> computation,
                   order.workload.read(order.request, *this));
  ASSIGN_OR_RETURN(const Placement placement, Place(*computation, candidates));
  // Without identities, each connection is a client.
  const std::string client = identity_.empty() ? context_.peer() : identity_;
  ASSIGN_OR_RETURN(
      const std::unique_ptr<Run> run,
      runtime().Admit(order, *computation, placement, {.claim = {client}, .caller = identity_}));
  RETURN_IF_ERROR(execute(*run));
  const Run::Report report = run->report();
  runtime().metrics().ObserveRun(order.workload.name, report);
  RETURN_IF_ERROR(computation->Respond(*this, response));
  AddExecution(report, ExecutionOf(response));
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Call::JobWithOutput(const std::string& handle) const {
  if (daemon_.jobs == nullptr || OutputKey(handle) == ResponseKey()) return 0;
  return daemon_.jobs->store().FindByItem(identity_, OutputKey(handle));
}

absl::Status Call::Delete(const std::string& handle) {
  absl::Status status = runtime().handles().Delete(identity_, handle);
  return !status.ok() && JobWithOutput(handle).value_or(0) != 0 ? absl::OkStatus() : status;
}

absl::StatusOr<AnyData> Call::Find(const AnyCollection& collection, const std::string& handle) {
  absl::StatusOr<AnyData> data = runtime().handles().Get(identity_, handle);
  if (!data.ok()) {
    ASSIGN_OR_RETURN(const int64_t job, JobWithOutput(handle));
    if (job == 0) return data;
    ASSIGN_OR_RETURN(data, ReadData(daemon_.jobs->store(), job, OutputKey(handle), collection));
    // Only so that the next use is quick.
    runtime().handles().Add(identity_, handle, *data).IgnoreError();
  }
  inputs_[handle] = {&collection, *data};
  return data;
}

absl::Status Call::Keep(const AnyCollection& /*collection*/, const std::string& handle,
                        AnyData data) {
  outputs_.push_back(handle);
  return runtime().handles().Add(identity_, handle, std::move(data));
}

}  // namespace quern::service
