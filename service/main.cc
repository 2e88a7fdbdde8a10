// quernd: starts, serves until it is told to stop or loses a device, and shuts down cleanly.

#include <malloc.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <iostream>
#include <map>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "backends/gpu.h"
#include "base/grpc_polling.h"
#include "base/version.h"
#include "service/log.h"
#include "service/server.h"
#include "service/startup.h"
#include "service/state_metrics.h"

namespace quern::service {
namespace {

constexpr int kDeviceLostStatus = 3;
// On top of the grace period, for checkpoints. After that, a driver has probably hung.
constexpr double kShutdownPatienceSeconds = 120;

// Must come before any thread starts, since threads inherit the mask.
int CatchSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

// Left to itself, malloc keeps up to 64 MiB of freed memory in each of eight arenas a processor.
void BoundMallocsHoard() {
  mallopt(M_ARENA_MAX, 8);
  mallopt(M_TRIM_THRESHOLD, 2 << 20);
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
}

// Ends idle handles, and gives back memory that was being kept for work which is not coming.
class Tidier {
 public:
  explicit Tidier(Runtime& runtime) : runtime_(runtime) {}

  void Tidy() {
    runtime_.handles().ExpireIdle();
    bool all_idle = runtime_.queued_bytes().used() == 0;
    for (const Station& station : runtime_.fleet().stations()) {
      const uint64_t arrivals = station.card.queue.arrivals();
      const bool is_idle = std::exchange(arrivals_[&station], arrivals) == arrivals &&
                           station.card.queue.length() == 0;
      if (Gpu* gpu = station.device.AsGpu(); gpu != nullptr && is_idle) gpu->FreeIdleMemory();
      all_idle &= is_idle;
    }
    if (all_idle) malloc_trim(0);
  }

 private:
  Runtime& runtime_;
  std::map<const Station*, uint64_t> arrivals_;  // At the last tidying.
};

void AwaitReasonToStop(const Flags& flags, int signals, Runtime& runtime, Gatekeeper& gatekeeper) {
  constexpr int kTickMilliseconds = 100;
  constexpr int kTicksPerTidying = 20;
  std::array<pollfd, 2> events = {{
      {.fd = signals, .events = POLLIN},
      {.fd = flags.stop_on_stdin_close ? STDIN_FILENO : -1, .events = POLLRDHUP},
  }};
  Tidier tidier(runtime);
  for (uint64_t tick = 1; runtime.fleet().health().ok(); ++tick) {
    FlushLog();
    if (tick % kTicksPerTidying == 0) tidier.Tidy();
    if (poll(events.data(), events.size(), kTickMilliseconds) <= 0) continue;
    signalfd_siginfo signal{};
    if (events[0].revents == 0 || read(signals, &signal, sizeof signal) < 0) return;
    if (signal.ssi_signo != SIGHUP) return;
    const absl::Status status = gatekeeper.ReloadTokens();
    Log(status.ok() ? LogSeverity::kInfo : LogSeverity::kError,
        status.ok() ? "tokens reloaded" : "tokens not reloaded", {{"error", status.message()}});
  }
}

void ShutDown(const Flags& flags, Server& server, Daemon daemon) {
  daemon.runtime.StartDraining();
  const absl::Status health = daemon.runtime.fleet().health();
  Log(health.ok() ? LogSeverity::kInfo : LogSeverity::kError, "shutting down",
      {{"error", health.message()}});
  alarm(flags.shutdown_grace_seconds + kShutdownPatienceSeconds);
  const absl::Time deadline = absl::Now() + absl::Seconds(flags.shutdown_grace_seconds);
  if (daemon.jobs != nullptr) daemon.jobs->Stop();
  server.Drain(deadline);
  FlushLog();
  // A broken driver may hang or crash when its objects are released.
  if (!daemon.runtime.fleet().health().ok()) _exit(kDeviceLostStatus);
}

absl::Status Serve(const Flags& flags, int signals) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Gatekeeper> gatekeeper, MakeGatekeeper(flags));
  ASSIGN_OR_RETURN(const std::vector<Address> addresses, CheckAddresses(flags));
  RETURN_IF_ERROR(ClaimStateFolder(flags));
  ASSIGN_OR_RETURN(const std::unique_ptr<Runtime> runtime, MakeRuntime(flags));
  ASSIGN_OR_RETURN(const std::unique_ptr<JobQueue> jobs, OpenJobs(flags, *runtime));
  const Daemon daemon{*runtime, *gatekeeper, jobs.get()};

  const absl::Cleanup stop_metrics = [&] { runtime->metrics().StopListening(); };
  if (flags.metrics_listen != "off") {
    ASSIGN_OR_RETURN(const int port, runtime->metrics().Listen(flags.metrics_listen,
                                                               StateMetrics(*runtime, jobs.get())));
    std::cout << "metrics on " << Address(flags.metrics_listen).WithPort(port) << "\n";
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<Server> server,
                   Server::Start(addresses, daemon, flags.max_calls, flags.max_queued_bytes));
  Log(LogSeverity::kInfo, "serving",
      {{"address", absl::StrJoin(server->addresses(), ",")}, {"version", kVersion}});
  // Programs that start the daemon wait for this.
  for (const std::string& address : server->addresses()) {
    std::cout << "listening on " << address << "\n";
  }
  std::cout.flush();
  if (jobs != nullptr) jobs->Start();

  AwaitReasonToStop(flags, signals, *runtime, *gatekeeper);
  ShutDown(flags, *server, daemon);
  return absl::OkStatus();
}

}  // namespace
}  // namespace quern::service

int main(int argc, char** argv) {
  namespace service = quern::service;
  using absl::LogSeverity;
  service::Flags flags;
  if (const std::optional<int> exit_status = flags.Parse(argc, argv)) return *exit_status;
  quern::PollOnCallingThreads();
  service::BoundMallocsHoard();
  const int signals = service::CatchSignals();
  service::StartLogging(flags.log_level == "info"      ? LogSeverity::kInfo
                        : flags.log_level == "warning" ? LogSeverity::kWarning
                                                       : LogSeverity::kError);
  const absl::Status status = service::Serve(flags, signals);
  service::FlushLog();
  if (!status.ok()) std::cerr << "quernd: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
