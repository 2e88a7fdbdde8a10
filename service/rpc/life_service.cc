#include "kernels/life/engine.h"
#include "quern/v1/life.grpc.pb.h"
#include "service/rpc/life_messages.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

using LifeEngines = Engines<life::Engine>;

Work::Outline OutlineOf(const life::Plan& plan) {
  constexpr double kMost = 1e300;
  return {.amount = plan.generations < kMost ? plan.generations.get_d() : kMost,
          .unit = "generations",
          .is_exact = true};
}

class Stepping final : public Computation {
 public:
  using Request = v1::StepRequest;
  using Response = v1::StepResponse;

  explicit Stepping(LifeEngines& engines) : engines_(engines) {}

  absl::Status Read(const Request& request, Resources& resources) {
    request_ = &request;
    ASSIGN_OR_RETURN(start_, ReadStart(request, resources, warnings_));
    ASSIGN_OR_RETURN(plan_, ReadPlan(request, start_, /*is_stream=*/false));
    return absl::OkStatus();
  }

  Outline outline() const override { return OutlineOf(plan_); }

  Demand DemandOn(const Device& device) const override {
    return engines_[device].Estimate(start_, plan_);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part /*part*/) override {
    return engines_[device].Step(std::move(start_), plan_);
  }

  absl::Status Collect(Task& task, Part /*part*/) override {
    outcome_ = TakeResult<life::Outcome>(task);
    outcome_.simulation.reset();
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& resources, Message& message) override {
    auto& response = static_cast<Response&>(message);
    response.mutable_warnings()->Add(warnings_.begin(), warnings_.end());
    return Describe(std::move(outcome_), *request_, plan_, resources, response);
  }

 private:
  LifeEngines& engines_;
  const Request* request_ = nullptr;
  life::Start start_;
  life::Plan plan_;
  life::Outcome outcome_;
  std::vector<std::string> warnings_;
};

// A stream goes in legs of a few samples, so that it holds no device while its reader catches up.
struct Journey {
  life::Start start;  // Of the next leg.
  life::Plan rest;
  life::Outcome outcome;  // Of the last leg.
};

class Leg final : public Computation {
 public:
  Leg(LifeEngines& engines, Journey& journey, uint32_t intervals)
      : engines_(engines), journey_(journey), plan_(journey.rest) {
    plan_.generations = std::min<mpz_class>(plan_.generations, intervals * plan_.interval);
  }

  Outline outline() const override { return OutlineOf(plan_); }

  // The first leg chooses the device for all.
  Demand DemandOn(const Device& device) const override {
    life::Plan whole = journey_.rest;
    whole.sample_detail = life::Detail::kNone;
    return engines_[device].Estimate(journey_.start, whole);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part /*part*/) override {
    return engines_[device].Step(std::move(journey_.start), plan_);
  }

  absl::Status Collect(Task& task, Part /*part*/) override {
    life::Outcome& outcome = journey_.outcome = TakeResult<life::Outcome>(task);
    journey_.start = {.board = std::move(outcome.board),
                      .simulation = std::move(outcome.simulation)};
    journey_.rest.generations -= plan_.generations;
    journey_.rest.samples_start = false;
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& /*resources*/, Message& /*message*/) override {
    return absl::OkStatus();
  }

 private:
  LifeEngines& engines_;
  Journey& journey_;
  life::Plan plan_;
};

absl::Status Stream(Call& call, LifeEngines& engines, const v1::StepRequest& request,
                    grpc::ServerWriter<v1::StreamStepsResponse>& writer) {
  constexpr absl::Duration kLegDuration = absl::Milliseconds(30);
  constexpr uint32_t kMaxIntervals = 1024;
  Journey journey;
  std::vector<std::string> warnings;
  RETURN_IF_ERROR(call.OnHost([&]() -> absl::Status {
    ASSIGN_OR_RETURN(journey.start, ReadStart(request, call, warnings));
    ASSIGN_OR_RETURN(journey.rest, ReadPlan(request, journey.start, /*is_stream=*/true));
    return absl::OkStatus();
  }));
  const life::Rule rule = journey.start.board.rule;
  std::vector<std::string> unsent = warnings;
  bool has_told_of_inversion = false;
  uint32_t intervals = 0;
  const Workload legs{"life", &v1::StepResponse::default_instance(),
                      [&](const Message&, Resources&) {
                        return std::make_unique<Leg>(engines, journey, intervals);
                      }};
  ASSIGN_OR_RETURN(Wishes wishes, Wishes::Of(request));
  v1::StreamStepsResponse last;
  v1::StepResponse& end = *last.mutable_end();
  do {
    const absl::Time began = absl::Now();
    RETURN_IF_ERROR(call.Compute({legs, request, wishes}, end));
    wishes.device = end.execution().device();
    for (const life::Sample& sample : std::exchange(journey.outcome.samples, {})) {
      v1::StreamStepsResponse message;
      v1::LifeSample& described = *message.mutable_sample();
      RETURN_IF_ERROR(call.OnHost(
          [&] { return Describe(sample, rule, request, journey.rest, call, described); }));
      if (described.inverted() && !std::exchange(has_told_of_inversion, true)) {
        unsent.push_back(InversionWarning(rule));
      }
      for (const std::string& warning : std::exchange(unsent, {})) described.add_warnings(warning);
      if (!writer.Write(message)) return absl::CancelledError("the caller went away");
    }
    intervals = std::clamp(absl::Now() - began < kLegDuration ? 2 * intervals : intervals / 2, 1U,
                           kMaxIntervals);
  } while (journey.rest.generations > 0);
  end.mutable_warnings()->Add(warnings.begin(), warnings.end());
  journey.outcome.board = std::move(journey.start.board);
  RETURN_IF_ERROR(call.OnHost(
      [&] { return Describe(std::move(journey.outcome), request, journey.rest, call, end); }));
  writer.Write(last);
  return absl::OkStatus();
}

class BatchStepping final : public Computation {
 public:
  using Request = v1::StepBatchRequest;
  using Response = v1::StepBatchResponse;

  explicit BatchStepping(LifeEngines& engines) : engines_(engines) {}

  absl::Status Read(const Request& request, Resources& resources) {
    ASSIGN_OR_RETURN(batch_, ReadBatch(request, resources, warnings_));
    return absl::OkStatus();
  }

  Outline outline() const override {
    constexpr size_t kLeastPart = 1 << 15;  // Fewer boards leave a GPU partly idle.
    return {static_cast<double>(batch_.size()), "boards", 1 + batch_.size() / kLeastPart,
            /*is_exact=*/true};
  }

  Demand DemandOn(const Device& device) const override { return engines_[device].Estimate(batch_); }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part part) override {
    return engines_[device].StepBatch(batch_, part);
  }

  absl::Status Collect(Task& task, Part part) override {
    parts_.resize(part.count);
    parts_[part.index] = TakeResult<life::Fates>(task);
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& /*resources*/, Message& message) override {
    auto& response = static_cast<Response&>(message);
    response.mutable_warnings()->Add(warnings_.begin(), warnings_.end());
    Describe(batch_, parts_, response);
    return absl::OkStatus();
  }

 private:
  LifeEngines& engines_;
  life::Batch batch_;
  std::vector<life::Fates> parts_;
  std::vector<std::string> warnings_;
};

class LifeService final : public v1::LifeService::Service {
 public:
  explicit LifeService(Daemon daemon) : daemon_(daemon), engines_(daemon.runtime.fleet()) {
    daemon.runtime.Register<Stepping>("life", engines_);
    daemon.runtime.Register<BatchStepping>("life", engines_);
  }

  grpc::Status Step(grpc::ServerContext* context, const v1::StepRequest* request,
                    v1::StepResponse* response) override {
    return Call::ServeWorkload(daemon_, context, "LifeService/Step", *request, *response);
  }

  grpc::Status StreamSteps(grpc::ServerContext* context, const v1::StreamStepsRequest* request,
                           grpc::ServerWriter<v1::StreamStepsResponse>* writer) override {
    return Call::Serve(daemon_, context, "LifeService/StreamSteps", [&](Call& call) {
      return Stream(call, engines_, request->step(), *writer);
    });
  }

  grpc::Status StepBatch(grpc::ServerContext* context, const v1::StepBatchRequest* request,
                         v1::StepBatchResponse* response) override {
    return Call::ServeWorkload(daemon_, context, "LifeService/StepBatch", *request, *response);
  }

 private:
  Daemon daemon_;
  LifeEngines engines_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeLifeService(Daemon daemon) {
  return std::make_unique<LifeService>(daemon);
}

}  // namespace quern::service
