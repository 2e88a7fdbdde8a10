// quernd: parses flags, serves until it is told to stop, and shuts down cleanly.

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>
#include <iostream>
#include <map>
#include <set>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log.h"
#include "backends/discovery.h"
#include "base/version.h"
#include "service/server.h"

namespace quern::service {
namespace {

struct Flags {
  std::string listen = "127.0.0.1:7440";
  std::string metrics_listen = "127.0.0.1:7441";
  std::filesystem::path state_dir;
  std::set<std::string> backends = {"cpu", "cuda", "opencl"};
  size_t cpu_threads = 0;
  size_t queue_capacity = Runtime::Options().queue_capacity;
  double handle_idle_seconds = absl::ToDoubleSeconds(HandleStore::Options().idle_timeout);
  double shutdown_grace_seconds = 10;
  std::string log_level = "info";
  bool stop_on_stdin_close = false;
};

const std::map<std::string, absl::LogSeverityAtLeast>& LogLevels() {
  static const std::map<std::string, absl::LogSeverityAtLeast> levels = {
      {"info", absl::LogSeverityAtLeast::kInfo},
      {"warning", absl::LogSeverityAtLeast::kWarning},
      {"error", absl::LogSeverityAtLeast::kError},
  };
  return levels;
}

void DefineFlags(CLI::App& app, Flags& flags) {
  app.set_version_flag("--version", std::string(kVersion));
  app.option_defaults()->always_capture_default();
  app.add_option("--listen", flags.listen,
                 "HOST:PORT or unix:PATH for gRPC; port 0 picks a free one");
  app.add_option("--metrics-listen", flags.metrics_listen, "HOST:PORT for /metrics, or off");
  app.add_option(
      "--state-dir", flags.state_dir,
      "Folder for what outlives the daemon; without it, programs go in the user's cache");
  app.add_option("--backends", flags.backends, "Where to look for devices; the CPU always serves")
      ->delimiter(',')
      ->check(CLI::IsMember(flags.backends));
  app.add_option("--cpu-threads", flags.cpu_threads, "0 for every processor")
      ->check(CLI::Range(0, 4096));
  app.add_option("--queue-capacity", flags.queue_capacity,
                 "Calls that may run on or wait for a device")
      ->check(CLI::Range(1, 1000));
  app.add_option("--handle-idle-seconds", flags.handle_idle_seconds,
                 "How long unused resident data stays")
      ->check(CLI::PositiveNumber);
  app.add_option("--shutdown-grace-seconds", flags.shutdown_grace_seconds,
                 "How long running calls may go on after SIGTERM or SIGINT")
      ->check(CLI::Range(0, 86'400));
  app.add_option("--log-level", flags.log_level)->check(CLI::IsMember(LogLevels()));
  app.add_flag("--stop-on-stdin-close", flags.stop_on_stdin_close,
               "For a daemon that must not outlive the program that started it");
}

// Must come before any thread starts, since threads inherit the mask.
int CatchStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

std::string WithPort(const std::string& address, int port) {
  return port == 0 ? address : address.substr(0, address.rfind(':') + 1) + std::to_string(port);
}

absl::StatusOr<DeviceInventory> OpenDevices(const Flags& flags) {
  if (!flags.state_dir.empty()) {
    std::error_code error;
    std::filesystem::create_directories(flags.state_dir, error);
    if (error) {
      return absl::ErrnoToStatus(error.value(), "cannot create " + flags.state_dir.string());
    }
  }
  DeviceInventory inventory = DiscoverDevices({
      .use_cuda = flags.backends.contains("cuda"),
      .use_opencl = flags.backends.contains("opencl"),
      .cpu_threads = flags.cpu_threads,
      .program_folder =
          flags.state_dir.empty() ? UserProgramFolder() : flags.state_dir / "programs",
  });
  for (const auto& device : inventory.devices) {
    LOG(INFO) << device->info().id << ": " << device->info().name << " (" << device->info().runtime
              << ")";
  }
  for (const UnavailableDevice& absent : inventory.unavailable) {
    LOG(INFO) << absent.id << " is unavailable: " << absent.reason;
  }
  return inventory;
}

absl::Status Serve(const Flags& flags) {
  const int stop_signals = CatchStopSignals();
  ASSIGN_OR_RETURN(DeviceInventory inventory, OpenDevices(flags));
  Runtime runtime(std::move(inventory),
                  {.queue_capacity = flags.queue_capacity,
                   .handles = {.idle_timeout = absl::Seconds(flags.handle_idle_seconds)}});
  Metrics metrics(runtime);
  ASSIGN_OR_RETURN(const std::unique_ptr<Server> server,
                   Server::Start(flags.listen, runtime, metrics));
  if (flags.metrics_listen != "off") {
    ASSIGN_OR_RETURN(const int port, metrics.Listen(flags.metrics_listen));
    std::cout << "metrics on " << WithPort(flags.metrics_listen, port) << "\n";
  }
  // Programs that start the daemon wait for this line.
  std::cout << "listening on " << WithPort(flags.listen, server->port()) << "\n" << std::flush;

  std::array<pollfd, 2> reasons_to_stop = {{
      {.fd = stop_signals, .events = POLLIN},
      {.fd = flags.stop_on_stdin_close ? STDIN_FILENO : -1, .events = POLLRDHUP},
  }};
  while (poll(reasons_to_stop.data(), reasons_to_stop.size(), /*timeout=*/1000) <= 0) {
    runtime.handles().ExpireIdle();
  }
  LOG(INFO) << "shutting down";
  server->Shutdown(absl::Seconds(flags.shutdown_grace_seconds));
  return absl::OkStatus();
}

}  // namespace
}  // namespace quern::service

int main(int argc, char** argv) {
  CLI::App app("Quern's daemon: likelihoods, Life, Collatz ranges and formulas over gRPC",
               "quernd");
  quern::service::Flags flags;
  DefineFlags(app, flags);
  CLI11_PARSE(app, argc, argv);
  absl::InitializeLog();
  absl::SetStderrThreshold(quern::service::LogLevels().at(flags.log_level));

  const absl::Status status = Serve(flags);
  if (!status.ok()) std::cerr << "quernd: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
