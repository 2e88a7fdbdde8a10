#include "service/rpc/life/life_service.h"

#include "kernels/life/engine.h"
#include "quern/v1/life.grpc.pb.h"
#include "service/rpc/life/life_messages.h"

namespace quern::service {
namespace {

using LifeEngines = Engines<life::Engine>;

Work::Info WorkInfoOf(const life::StepOptions& options) {
  constexpr double kMost = 1e300;
  return {.amount = options.generations < kMost ? options.generations.get_d() : kMost,
          .unit = "generations",
          .is_exact = true};
}

class StepComputation final : public Computation {
 public:
  using Request = v1::StepRequest;
  using Response = v1::StepResponse;

  explicit StepComputation(LifeEngines& engines) : engines_(engines) {}

  absl::Status Read(const Request& request, Resources& resources) {
    request_ = &request;
    ASSIGN_OR_RETURN(start_, ReadStart(request, resources, warnings_));
    ASSIGN_OR_RETURN(options_, ReadStepOptions(request, start_, /*is_stream=*/false));
    return absl::OkStatus();
  }

  Info info() const override { return WorkInfoOf(options_); }

  ResourceEstimate EstimateOn(const Device& device) const override {
    return engines_[device].Estimate(start_, options_);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part /*part*/) override {
    return engines_[device].Step(std::move(start_), options_);
  }

  absl::Status Collect(Task& task, Part /*part*/) override {
    outcome_ = TakeResult<life::StepResult>(task);
    outcome_.simulation.reset();
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& resources, Message& message) override {
    auto& response = static_cast<Response&>(message);
    response.mutable_warnings()->Add(warnings_.begin(), warnings_.end());
    return ToProto(std::move(outcome_), *request_, options_, resources, response);
  }

 private:
  LifeEngines& engines_;
  const Request* request_ = nullptr;
  life::StepInput start_;
  life::StepOptions options_;
  life::StepResult outcome_;
  std::vector<std::string> warnings_;
};

// A stream is computed in segments of a few samples each, so that it holds no device while its
// reader catches up. This is what passes from one segment to the next.
struct StreamState {
  life::StepInput start;  // Of the next segment.
  life::StepOptions rest;
  life::StepResult outcome;  // Of the last segment.
};

class StreamSegment final : public Computation {
 public:
  StreamSegment(LifeEngines& engines, StreamState& stream, uint32_t intervals)
      : engines_(engines), stream_(stream), options_(stream.rest) {
    options_.generations = std::min<mpz_class>(options_.generations, intervals * options_.interval);
  }

  Info info() const override { return WorkInfoOf(options_); }

  // The first segment chooses the device for all.
  ResourceEstimate EstimateOn(const Device& device) const override {
    life::StepOptions whole = stream_.rest;
    whole.sample_detail = life::Detail::kNone;
    return engines_[device].Estimate(stream_.start, whole);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part /*part*/) override {
    return engines_[device].Step(std::move(stream_.start), options_);
  }

  absl::Status Collect(Task& task, Part /*part*/) override {
    life::StepResult& outcome = stream_.outcome = TakeResult<life::StepResult>(task);
    stream_.start = {.board = std::move(outcome.board),
                     .simulation = std::move(outcome.simulation)};
    stream_.rest.generations -= options_.generations;
    stream_.rest.samples_start = false;
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& /*resources*/, Message& /*message*/) override {
    return absl::OkStatus();
  }

 private:
  LifeEngines& engines_;
  StreamState& stream_;
  life::StepOptions options_;
};

absl::Status Stream(Call& call, LifeEngines& engines, const v1::StepRequest& request,
                    grpc::ServerWriter<v1::StreamStepsResponse>& writer) {
  constexpr absl::Duration kSegmentDuration = absl::Milliseconds(30);
  constexpr uint32_t kMaxIntervals = 1024;
  StreamState stream;
  std::vector<std::string> warnings;
  RETURN_IF_ERROR(call.OnHost([&]() -> absl::Status {
    ASSIGN_OR_RETURN(stream.start, ReadStart(request, call, warnings));
    ASSIGN_OR_RETURN(stream.rest, ReadStepOptions(request, stream.start, /*is_stream=*/true));
    return absl::OkStatus();
  }));
  const life::Rule rule = stream.start.board.rule;
  std::vector<std::string> unsent = warnings;
  bool has_told_of_inversion = false;
  uint32_t intervals = 0;
  const ComputeMethod segments{"life", &v1::StepResponse::default_instance(),
                               [&](const Message&, Resources&) {
                                 return std::make_unique<StreamSegment>(engines, stream, intervals);
                               }};
  ASSIGN_OR_RETURN(SchedulingOptions scheduling, SchedulingOptions::Of(request));
  v1::StreamStepsResponse last;
  v1::StepResponse& end = *last.mutable_end();
  do {
    const absl::Time began = absl::Now();
    RETURN_IF_ERROR(call.Compute({segments, request, scheduling}, end));
    scheduling.device = end.execution().device();
    for (const life::Sample& sample : std::exchange(stream.outcome.samples, {})) {
      v1::StreamStepsResponse message;
      v1::LifeSample& written = *message.mutable_sample();
      RETURN_IF_ERROR(
          call.OnHost([&] { return ToProto(sample, rule, request, stream.rest, call, written); }));
      if (written.inverted() && !std::exchange(has_told_of_inversion, true)) {
        unsent.push_back(InversionWarning(rule));
      }
      for (const std::string& warning : std::exchange(unsent, {})) written.add_warnings(warning);
      if (!writer.Write(message)) return absl::CancelledError("the caller went away");
    }
    intervals = std::clamp(absl::Now() - began < kSegmentDuration ? 2 * intervals : intervals / 2,
                           1U, kMaxIntervals);
  } while (stream.rest.generations > 0);
  end.mutable_warnings()->Add(warnings.begin(), warnings.end());
  stream.outcome.board = std::move(stream.start.board);
  RETURN_IF_ERROR(call.OnHost(
      [&] { return ToProto(std::move(stream.outcome), request, stream.rest, call, end); }));
  writer.Write(last);
  return absl::OkStatus();
}

class StepBatchComputation final : public Computation {
 public:
  using Request = v1::StepBatchRequest;
  using Response = v1::StepBatchResponse;

  explicit StepBatchComputation(LifeEngines& engines) : engines_(engines) {}

  absl::Status Read(const Request& request, Resources& resources) {
    ASSIGN_OR_RETURN(batch_, ReadBatch(request, resources, warnings_));
    return absl::OkStatus();
  }

  Info info() const override {
    constexpr size_t kLeastPart = 1 << 15;  // Fewer boards leave a GPU partly idle.
    return {static_cast<double>(batch_.size()), "boards", 1 + batch_.size() / kLeastPart,
            /*is_exact=*/true};
  }

  ResourceEstimate EstimateOn(const Device& device) const override {
    return engines_[device].Estimate(batch_);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part part) override {
    return engines_[device].StepBatch(batch_, part);
  }

  absl::Status Collect(Task& task, Part part) override {
    parts_.resize(part.count);
    parts_[part.index] = TakeResult<life::BatchResult>(task);
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& /*resources*/, Message& message) override {
    auto& response = static_cast<Response&>(message);
    response.mutable_warnings()->Add(warnings_.begin(), warnings_.end());
    ToProto(batch_, parts_, response);
    return absl::OkStatus();
  }

 private:
  LifeEngines& engines_;
  life::Batch batch_;
  std::vector<life::BatchResult> parts_;
  std::vector<std::string> warnings_;
};

class LifeService final : public v1::LifeService::Service {
 public:
  explicit LifeService(Daemon daemon) : daemon_(daemon), engines_(daemon.runtime.device_pool()) {
    daemon.runtime.Register<StepComputation>("life", engines_);
    daemon.runtime.Register<StepBatchComputation>("life", engines_);
  }

  grpc::Status Step(grpc::ServerContext* context, const v1::StepRequest* request,
                    v1::StepResponse* response) override {
    return Call::ServeComputation(daemon_, context, *request, *response);
  }

  grpc::Status StreamSteps(grpc::ServerContext* context, const v1::StreamStepsRequest* request,
                           grpc::ServerWriter<v1::StreamStepsResponse>* writer) override {
    return Call::Serve(daemon_, context, "LifeService/StreamSteps", [&](Call& call) {
      return Stream(call, engines_, request->step(), *writer);
    });
  }

  grpc::Status StepBatch(grpc::ServerContext* context, const v1::StepBatchRequest* request,
                         v1::StepBatchResponse* response) override {
    return Call::ServeComputation(daemon_, context, *request, *response);
  }

 private:
  Daemon daemon_;
  LifeEngines engines_;
};

}  // namespace

NamedService MakeLifeService(Daemon daemon) {
  return {v1::LifeService::service_full_name(), std::make_unique<LifeService>(daemon)};
}

}  // namespace quern::service
