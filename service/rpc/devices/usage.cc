#include "service/rpc/devices/usage.h"

#include <map>

#include "service/common_messages.h"

namespace quern::service {
namespace {

using UsageByIdentity = std::map<std::string, v1::Usage>;

void AddCalls(const CallCounts& calls, UsageByIdentity& usage) {
  for (const auto& [identity, counts] : calls.by_identity()) {
    usage[identity].set_active_call_count(counts.active);
    usage[identity].set_finished_call_count(counts.finished);
  }
}

void AddDevices(const DevicePool& device_pool, UsageByIdentity& usage) {
  for (const ScheduledDevice& scheduled : device_pool.devices()) {
    if (scheduled.is_alias()) continue;
    for (const auto& [identity, bytes] : scheduled.physical.memory.HeldByIdentity()) {
      v1::Usage& used = usage[identity];
      if (scheduled.device.AsCpu() != nullptr) {
        used.set_host_memory_bytes(bytes);
      } else {
        used.set_device_memory_bytes(used.device_memory_bytes() + bytes);
      }
    }
    for (const auto& [identity, time] : scheduled.physical.queue.TimeByIdentity()) {
      google::protobuf::Duration& total = *usage[identity].mutable_device_duration();
      total = ToProto(FromProto(total) + time);
    }
  }
}

void AddJobs(JobQueue& jobs, UsageByIdentity& usage) {
  for (const auto& [owner, counts] : jobs.counts_by_owner()) {
    usage[owner].set_queued_job_count(counts.queued);
    usage[owner].set_running_job_count(counts.running);
  }
  for (const auto& [owner, stored] : jobs.store().UsageByOwner()) {
    usage[owner].set_done_job_count(stored.done_jobs);
    usage[owner].set_stored_bytes(stored.bytes());
  }
}

}  // namespace

void ListUsage(const Daemon& daemon, const Caller& caller, v1::ListUsageResponse& response) {
  UsageByIdentity usage;
  AddCalls(daemon.calls, usage);
  AddDevices(daemon.runtime.device_pool(), usage);
  for (const auto& [owner, count] : daemon.runtime.handles().CountByOwner()) {
    usage[owner].set_handle_count(count);
  }
  if (daemon.jobs != nullptr) AddJobs(*daemon.jobs, usage);

  response.set_identity(caller.identity);
  response.set_administrator(caller.is_admin);
  for (auto& [identity, used] : usage) {
    if (!caller.is_admin && identity != caller.identity) continue;
    used.set_identity(ValidText(identity));
    *response.add_usage() = std::move(used);
  }
}

}  // namespace quern::service
