#include "service/startup.h"

#include <fcntl.h>
#include <sys/file.h>

#include "backends/discovery.h"
#include "kernels/probe/known_answers.h"
#include "service/log.h"

namespace quern::service {
namespace {

Gatekeeper::Options AccessOf(const Flags& flags) {
  return {flags.token_file, flags.tls_cert, flags.tls_key, flags.tls_client_ca};
}

absl::Status CheckExposure(const Flags& flags, const Address& address) {
  if (address.IsLocal() || AccessOf(flags).authenticates() || flags.allow_unauthenticated) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrCat(address.text(),
                   " is not a loopback HOST:PORT or a unix:PATH, so anyone could "
                   "call; give --token-file, --tls-client-ca or --allow-unauthenticated"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Gatekeeper>> MakeGatekeeper(const Flags& flags) {
  return Gatekeeper::Create(AccessOf(flags));
}

absl::StatusOr<std::vector<Address>> CheckAddresses(const Flags& flags) {
  if (flags.metrics_listen != "off") {
    RETURN_IF_ERROR(CheckExposure(flags, Address(flags.metrics_listen)));
  }
  std::vector<Address> addresses(flags.listen.begin(), flags.listen.end());
  for (const Address& address : addresses) {
    RETURN_IF_ERROR(CheckExposure(flags, address));
    if (address.IsTaken()) {
      return absl::UnavailableError(
          absl::StrCat("cannot listen on ", address.text(), ": another program is using it"));
    }
    if (!flags.token_file.empty() && flags.tls_cert.empty() && !address.IsLocal()) {
      Log(LogSeverity::kWarning, "tokens travel without TLS", {{"address", address.text()}});
    }
  }
  return addresses;
}

absl::Status ClaimStateFolder(const Flags& flags) {
  if (flags.state_dir.empty()) return absl::OkStatus();
  const std::string folder = flags.state_dir;
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot create " + folder);
  const int lock = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0) return absl::OkStatus();
  if (errno != EWOULDBLOCK) return absl::ErrnoToStatus(errno, "cannot lock " + folder);
  return absl::FailedPreconditionError("another quernd is using the state folder " + folder);
}

absl::StatusOr<std::unique_ptr<Runtime>> MakeRuntime(const Flags& flags) {
  const std::filesystem::path cache =
      flags.state_dir.empty() ? UserProgramFolder() : flags.state_dir / "programs";
  if (flags.max_host_memory > 0) HostMemory().SetLimit(flags.max_host_memory);
  DeviceInventory inventory = DiscoverDevices({
      .use_cuda = flags.backends.contains("cuda"),
      .use_opencl = flags.backends.contains("opencl"),
      .cpu_threads = flags.cpu_threads,
      .program_folder = cache,
  });
  ASSIGN_OR_RETURN(
      std::unique_ptr<Fleet> fleet,
      Fleet::Create(
          std::move(inventory),
          {.queue_capacity = flags.queue_capacity,
           .max_device_bytes = flags.max_device_memory > 0 ? flags.max_device_memory : SIZE_MAX,
           .check = probe::CheckKnownAnswers,
           .find_speeds = [cache](Device& device) { return probe::FindSpeeds(device, cache); }}));
  for (const Station& station : fleet->stations()) {
    const DeviceInfo& info = station.device.info();
    Log(LogSeverity::kInfo, "device serves",
        {{"device", info.id}, {"name", info.name}, {"runtime", info.runtime}});
  }
  for (const UnavailableDevice& absent : fleet->unavailable()) {
    Log(LogSeverity::kInfo, "device unavailable",
        {{"device", absent.id}, {"error", absent.reason}});
  }
  return std::make_unique<Runtime>(
      std::move(fleet),
      Runtime::Options{.max_calls = flags.max_calls,
                       .max_queued_bytes = flags.max_queued_bytes,
                       .handles = {.idle_timeout = absl::Seconds(flags.handle_idle_seconds)},
                       .allows_shared_memory = flags.shared_memory});
}

absl::StatusOr<std::unique_ptr<JobQueue>> OpenJobs(const Flags& flags, Runtime& runtime) {
  if (flags.state_dir.empty()) return nullptr;
  return JobQueue::Open(runtime, {.folder = flags.state_dir,
                                  .running_per_lane = flags.running_jobs,
                                  .max_unfinished = flags.max_jobs,
                                  .max_store_bytes = flags.max_store_bytes,
                                  .retention = absl::Seconds(flags.job_retention_seconds),
                                  .checkpoint_interval = absl::Seconds(flags.checkpoint_seconds)});
}

}  // namespace quern::service
