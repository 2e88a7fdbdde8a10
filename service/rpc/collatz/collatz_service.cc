#include "service/rpc/collatz/collatz_service.h"

#include <algorithm>

#include "kernels/collatz/exact/explanation.h"
#include "kernels/collatz/exact/plot.h"
#include "kernels/collatz/tables/survivor_counts.h"
#include "quern/v1/collatz.grpc.pb.h"
#include "service/rpc/collatz/collatz_messages.h"
#include "service/rpc/common/files.h"

namespace quern::service {
namespace {

using CollatzEngines = Engines<collatz::Engine>;

// Any work on a range whose parts' results merge.
template <typename RequestMessage, typename ResponseMessage, typename Result>
class RangeComputation : public Computation {
 public:
  using Request = RequestMessage;
  using Response = ResponseMessage;
  using Parsed = decltype(ReadRequest(Request()))::value_type;

  explicit RangeComputation(CollatzEngines& engines, Parsed parsed = {})
      : engines_(engines), parsed_(std::move(parsed)) {}

  absl::Status Read(const Request& request, Resources& /*resources*/) {
    ASSIGN_OR_RETURN(parsed_, ReadRequest(request));
    return absl::OkStatus();
  }

  Info info() const override {
    const double numbers = parsed_.range.size();
    return {numbers, "numbers", static_cast<size_t>(std::min(numbers, 1e9)), /*is_exact=*/true};
  }

  ResourceEstimate EstimateOn(const Device& device) const override {
    return engines_[device].Estimate(parsed_);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part part) override {
    return engines_[device].Start(parsed_, part);
  }

  absl::Status Collect(Task& task, Part /*part*/) override {
    if constexpr (kVerifies) {
      return result_.Merge(TakeResult<Result>(task), parsed_);
    } else {
      result_.Merge(TakeResult<Result>(task));
      return absl::OkStatus();
    }
  }

  absl::Status Respond(Resources& /*resources*/, Message& message) override {
    if constexpr (kVerifies) result_.Finish(parsed_);
    ToProto(parsed_, result_, static_cast<Response&>(message));
    return absl::OkStatus();
  }

 protected:
  const Result& result() const { return result_; }

 private:
  static constexpr bool kVerifies = std::is_same_v<Result, collatz::Verification>;

  CollatzEngines& engines_;
  Parsed parsed_;
  Result result_;
};

using VerifyComputation =
    RangeComputation<v1::VerifyRequest, v1::VerifyResponse, collatz::Verification>;
using ScanComputation = RangeComputation<v1::ScanRequest, v1::ScanResponse, collatz::ScanResult>;
using ChecksumComputation =
    RangeComputation<v1::ComputeChecksumRequest, v1::ComputeChecksumResponse, collatz::SweepResult>;

// A stream of records is a series of scans, so it holds no device while its reader catches up.
class StreamSegment final : public ScanComputation {
 public:
  StreamSegment(CollatzEngines& engines, const collatz::ScanRequest& request,
                collatz::ScanResult& found)
      : ScanComputation(engines, request), found_(found) {}

  absl::Status Respond(Resources& /*resources*/, Message& /*message*/) override {
    found_ = result();
    return absl::OkStatus();
  }

 private:
  collatz::ScanResult& found_;
};

absl::Status StreamRecordsTo(grpc::ServerWriter<v1::StreamRecordsResponse>& writer, Call& call,
                             CollatzEngines& engines, const v1::StreamRecordsRequest& request) {
  ASSIGN_OR_RETURN(collatz::RecordSearch search, ReadRequest(request));
  ASSIGN_OR_RETURN(const SchedulingOptions scheduling, SchedulingOptions::Of(request));
  collatz::ScanResult found;
  const ComputeMethod segments{
      "collatz", &v1::StreamRecordsResponse::default_instance(), [&](const Message&, Resources&) {
        return std::make_unique<StreamSegment>(engines, search.next_scan(), found);
      }};
  do {
    v1::StreamRecordsResponse message;
    if (!search.done()) {
      RETURN_IF_ERROR(call.Compute({segments, request, scheduling}, message));
      const bool was_quick = message.execution().compute_duration().seconds() == 0;
      for (const collatz::Record& record : search.Advance(found, was_quick)) {
        ToProto(record, *message.add_records());
      }
    }
    message.set_searched_to(mpz_class(collatz::ToBig(search.last_searched()) + 1).get_str());
    if (!writer.Write(message)) return absl::CancelledError("the caller went away");
  } while (!search.done());
  return absl::OkStatus();
}

absl::Status Answer(Call& /*call*/, const v1::ExplainRequest& request,
                    v1::ExplainResponse& response) {
  constexpr size_t kMaxWalkBytes = 1 << 20;
  ASSIGN_OR_RETURN(const mpz_class n, collatz::ParseStart(request.n()));
  ASSIGN_OR_RETURN(const collatz::WalkOptions options,
                   ReadWalkOptions(request.sieve(), request.step_limit(), request.map()));
  ASSIGN_OR_RETURN(const collatz::Explanation explanation, collatz::Explain(n, options));
  const collatz::Walk& walk = explanation.walk;
  response.set_n(n.get_str());
  response.set_ending(ToProto(walk.ending));
  response.set_steps(walk.steps);
  response.set_value(walk.end.get_str());
  response.set_halvings(walk.halvings);
  response.set_peak(walk.peak.get_str());
  if (walk.ending == collatz::Ending::kEscapes) response.add_warnings(EscapeWarning(1));
  if (walk.ending == collatz::Ending::kMerges) {
    response.set_smaller(explanation.smaller.get_str());
    response.set_smaller_steps(explanation.smaller_steps);
  }
  for (std::string& value : collatz::ListValues(n, options.map, walk.steps, kMaxWalkBytes)) {
    response.add_walk(std::move(value));
  }
  return absl::OkStatus();
}

absl::Status Answer(Call& call, const v1::TraceTrajectoryRequest& request,
                    v1::TraceTrajectoryResponse& response) {
  ASSIGN_OR_RETURN(const mpz_class n, collatz::ParseStart(request.n()));
  ASSIGN_OR_RETURN(const collatz::Trajectory path, collatz::Trace(n));
  response.set_n(n.get_str());
  response.set_delay(path.delay);
  response.set_odd_steps(path.odd_steps);
  response.set_glide(path.glide);
  response.set_glide_peak(path.glide_peak.get_str());
  response.set_peak(path.peak.get_str());
  response.set_peak_step(path.peak_step);
  response.set_value_sum(path.value_sum.get_str());
  if (request.draw_plot()) response.mutable_plot()->set_text(collatz::Plot(n, path));
  if (!request.list_values()) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::string values, collatz::ValuesAsText(n, path));
  return ReturnText(call, std::move(values), *response.mutable_values());
}

absl::Status Answer(Call& /*call*/, const v1::CountSurvivorsRequest& request,
                    v1::CountSurvivorsResponse& response) {
  ASSIGN_OR_RETURN(const collatz::SurvivorCount survivors,
                   collatz::CountSurvivors(request.depth()));
  response.set_survivors(survivors.count.get_str());
  if (survivors.residue_sum) response.set_residue_sum(survivors.residue_sum->get_str());
  return absl::OkStatus();
}

absl::Status Answer(Call& /*call*/, const v1::MergeRangesRequest& request,
                    v1::MergeRangesResponse& response) {
  return MergeRanges(request, response);
}

class CollatzService final : public v1::CollatzService::Service {
 public:
  explicit CollatzService(Daemon daemon)
      : daemon_(daemon),
        engines_(daemon.runtime.device_pool(), daemon.runtime.device_pool().cpu()) {
    daemon.runtime.Register<VerifyComputation>("collatz", engines_);
    daemon.runtime.Register<ScanComputation>("collatz", engines_);
    daemon.runtime.Register<ChecksumComputation>("collatz", engines_);
  }

  grpc::Status Verify(grpc::ServerContext* context, const v1::VerifyRequest* request,
                      v1::VerifyResponse* response) override {
    return Call::ServeComputation(daemon_, context, *request, *response);
  }

  grpc::Status Scan(grpc::ServerContext* context, const v1::ScanRequest* request,
                    v1::ScanResponse* response) override {
    return Call::ServeComputation(daemon_, context, *request, *response);
  }

  grpc::Status ComputeChecksum(grpc::ServerContext* context,
                               const v1::ComputeChecksumRequest* request,
                               v1::ComputeChecksumResponse* response) override {
    return Call::ServeComputation(daemon_, context, *request, *response);
  }

  grpc::Status StreamRecords(grpc::ServerContext* context, const v1::StreamRecordsRequest* request,
                             grpc::ServerWriter<v1::StreamRecordsResponse>* writer) override {
    return Call::Serve(daemon_, context, "CollatzService/StreamRecords", [&](Call& call) {
      return StreamRecordsTo(*writer, call, engines_, *request);
    });
  }

  grpc::Status Explain(grpc::ServerContext* context, const v1::ExplainRequest* request,
                       v1::ExplainResponse* response) override {
    return ServeOnHost(context, "CollatzService/Explain", *request, *response);
  }

  grpc::Status MergeRanges(grpc::ServerContext* context, const v1::MergeRangesRequest* request,
                           v1::MergeRangesResponse* response) override {
    return ServeOnHost(context, "CollatzService/MergeRanges", *request, *response);
  }

  grpc::Status TraceTrajectory(grpc::ServerContext* context,
                               const v1::TraceTrajectoryRequest* request,
                               v1::TraceTrajectoryResponse* response) override {
    return ServeOnHost(context, "CollatzService/TraceTrajectory", *request, *response);
  }

  grpc::Status CountSurvivors(grpc::ServerContext* context,
                              const v1::CountSurvivorsRequest* request,
                              v1::CountSurvivorsResponse* response) override {
    return ServeOnHost(context, "CollatzService/CountSurvivors", *request, *response);
  }

 private:
  // For work that needs no device.
  template <typename Request, typename Response>
  grpc::Status ServeOnHost(grpc::ServerContext* context, std::string_view method,
                           const Request& request, Response& response) {
    return Call::Serve(daemon_, context, method, [&](Call& call) {
      return call.OnHost([&] { return Answer(call, request, response); });
    });
  }

  Daemon daemon_;
  CollatzEngines engines_;
};

}  // namespace

NamedService MakeCollatzService(Daemon daemon) {
  return {v1::CollatzService::service_full_name(), std::make_unique<CollatzService>(daemon)};
}

}  // namespace quern::service
