#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/likelihood/session/session.h"
#include "quern/v1/likelihood_session.grpc.pb.h"
#include "service/protos.h"
#include "service/rpc/services.h"
#include "service/rpc/session_commands.h"

namespace quern::service {
namespace {

using likelihood::session::Answers;
using likelihood::session::Session;
using likelihood::session::Shape;
using SessionStream = grpc::ServerReaderWriter<v1::RunSessionResponse, v1::RunSessionRequest>;

// What lasts from one request of a stream to the next.
struct SessionState {
  Shape shape;
  Wishes wishes;
  std::unique_ptr<Session> session;
  bool is_running = false;
  Answers answers;
};

// Carries out the commands that the session has noted. The first one also opens it.
class RunningCommands final : public Computation {
 public:
  RunningCommands(const Fleet& fleet, SessionState& state) : fleet_(fleet), state_(state) {}

  Outline outline() const override { return {1, "requests"}; }

  Demand DemandOn(const Device& device) const override {
    return state_.session ? Demand{} : Session::Estimate(state_.shape, device);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part /*part*/) override {
    state_.is_running = true;
    if (!state_.session) {
      state_.wishes.device = device.info().id;
      ASSIGN_OR_RETURN(const auto stations, fleet_.Select(state_.wishes.device));
      ASSIGN_OR_RETURN(state_.session, Session::Open(state_.shape, stations.front()->device));
    }
    return state_.session->Run();
  }

  absl::Status Collect(Task& task, Part /*part*/) override {
    state_.answers = TakeResult<Answers>(task);
    state_.is_running = false;
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& /*resources*/, Message& /*response*/) override {
    return absl::OkStatus();
  }

 private:
  const Fleet& fleet_;
  SessionState& state_;
};

class SessionHandler {
 public:
  explicit SessionHandler(Call& call) : call_(call) {}

  absl::Status Serve(SessionStream& stream) {
    for (v1::RunSessionRequest request; stream.Read(&request);) {
      v1::RunSessionResponse response;
      ReceivedRequest received;
      Lease bytes;
      RETURN_IF_ERROR(Patiently([&]() -> absl::Status {
        ASSIGN_OR_RETURN(bytes, call_.Hold(received.size()));
        return call_.OnHost([&] { return received.Decode(); });
      }));
      RETURN_IF_ERROR(Answer(request, response));
      stream.Write(response);
    }
    return call_.ShouldStop();
  }

 private:
  absl::Status Answer(const v1::RunSessionRequest& request, v1::RunSessionResponse& response) {
    if (request.has_setup() != (state_.session == nullptr)) {
      return InvalidInput("session", "its first request must have a setup, and no other may");
    }
    if (request.has_setup()) {
      state_.shape = ReadShape(request.setup());
      RETURN_IF_ERROR(state_.shape.Check());
      ASSIGN_OR_RETURN(state_.wishes, Wishes::Of(request.setup()));
      RETURN_IF_ERROR(Compute(request, response));
    }
    for (const v1::SessionCommand& given : request.commands()) {
      const auto command = ReadCommand(given);
      if (const absl::Status status =
              command.ok() ? state_.session->Add(*command) : command.status();
          !status.ok()) {
        *response.mutable_error() =
            ToProto(WithContext(status, absl::StrCat("in command ", response.command_count())));
        break;
      }
      response.set_command_count(response.command_count() + 1);
    }
    RETURN_IF_ERROR(Patiently([&] { return Compute(request, response); }));
    WriteAnswers(request, std::exchange(state_.answers, {}), response);
    return absl::OkStatus();
  }

  absl::Status Compute(const Message& request, Message& response) {
    return call_.Compute({workload_, request, state_.wishes}, response);
  }

  // An open session may hold days of its program's work, so it waits for room and is not refused.
  absl::Status Patiently(absl::FunctionRef<absl::Status()> attempt) {
    constexpr absl::Duration kPause = absl::Milliseconds(5);
    while (true) {
      absl::Status status = attempt();
      if (!state_.session || state_.is_running || !RetryDelayOf(status)) return status;
      RETURN_IF_ERROR(call_.ShouldStop());
      absl::SleepFor(kPause);
    }
  }

  Call& call_;
  SessionState state_{};
  const Workload workload_{"likelihood_session", &v1::RunSessionResponse::default_instance(),
                           [this](const Message& /*request*/, Resources& /*resources*/) {
                             return std::make_unique<RunningCommands>(call_.runtime().fleet(),
                                                                      state_);
                           }};
};

class LikelihoodSessionService final : public v1::LikelihoodSessionService::Service {
 public:
  explicit LikelihoodSessionService(Daemon daemon) : daemon_(daemon) {}

  grpc::Status RunSession(grpc::ServerContext* context, SessionStream* stream) override {
    return Call::Serve(daemon_, context, "LikelihoodSessionService/RunSession",
                       [&](Call& call) { return SessionHandler(call).Serve(*stream); });
  }

 private:
  Daemon daemon_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeLikelihoodSessionService(Daemon daemon) {
  return std::make_unique<LikelihoodSessionService>(daemon);
}

}  // namespace quern::service
