#include "clients/cli/bare_echo.h"

#include <grpcpp/grpcpp.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "absl/strings/str_cat.h"
#include "quern/v1/devices.grpc.pb.h"

namespace quern::cli {
namespace {

class EchoService final : public v1::DeviceService::Service {
  grpc::Status Ping(grpc::ServerContext* /*context*/, const v1::PingRequest* request,
                    v1::PingResponse* response) override {
    response->set_payload(request->payload());
    return grpc::Status::OK;
  }

  grpc::Status StreamPings(
      grpc::ServerContext* /*context*/,
      grpc::ServerReaderWriter<v1::StreamPingsResponse, v1::StreamPingsRequest>* stream) override {
    v1::StreamPingsResponse response;
    for (v1::StreamPingsRequest request; stream->Read(&request); stream->Write(response)) {
      response.mutable_payload()->swap(*request.mutable_payload());
    }
    return grpc::Status::OK;
  }
};

// Sends its port on the control socket, and serves until that closes.
[[noreturn]] void Serve(const std::string& address, int control_socket) {
  EchoService service;
  int port = 0;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort(address, grpc::InsecureServerCredentials(), &port)
                          .RegisterService(&service)
                          .BuildAndStart();
  const bool has_served = server != nullptr && write(control_socket, &port, sizeof port) > 0 &&
                          read(control_socket, &port, sizeof port) == 0;
  _exit(has_served ? 0 : 1);
}

}  // namespace

absl::StatusOr<std::unique_ptr<BareEcho>> BareEcho::Start(bool use_unix_socket) {
  const std::string socket_name = absl::StrCat("unix-abstract:quern-echo-", getpid());
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return absl::ErrnoToStatus(errno, "cannot make a socket");
  }
  const pid_t process = fork();
  close(ends[process == 0 ? 0 : 1]);
  if (process == 0) Serve(use_unix_socket ? socket_name : "127.0.0.1:0", ends[1]);

  std::unique_ptr<BareEcho> echo(new BareEcho(process, ends[0]));
  int port = 0;
  if (read(ends[0], &port, sizeof port) <= 0)
    return absl::UnavailableError("the echo did not start");
  echo->address_ = use_unix_socket ? socket_name : absl::StrCat("127.0.0.1:", port);
  return echo;
}

BareEcho::~BareEcho() {
  close(control_socket_);
  if (process_ > 0) waitpid(process_, nullptr, 0);
}

}  // namespace quern::cli
