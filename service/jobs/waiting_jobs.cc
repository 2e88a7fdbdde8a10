#include "service/jobs/waiting_jobs.h"

#include <algorithm>

namespace quern::service {

void WaitingJobs::Add(const Group& group, int64_t id, std::string job) {
  waiting_[group].emplace(id, std::move(job));
}

void WaitingJobs::Remove(const Group& group, int64_t id) {
  const auto jobs = waiting_.find(group);
  if (jobs == waiting_.end()) return;
  jobs->second.erase(id);
  if (jobs->second.empty()) waiting_.erase(jobs);
}

bool WaitingJobs::Contains(const Group& group, int64_t id) const {
  const auto jobs = waiting_.find(group);
  return jobs != waiting_.end() && jobs->second.contains(id);
}

std::optional<WaitingJobs::StartedJob> WaitingJobs::StartNext() {
  std::optional<StartedJob> started;
  int64_t oldest = 0;
  for (const auto& [group, jobs] : waiting_) {
    const auto& [id, job] = *jobs.begin();
    if ((started && id > oldest) || !HasRoom(group)) continue;
    oldest = id;
    started = {group, job};
  }
  if (!started) return std::nullopt;
  const Group& group = started->group;
  Remove(group, oldest);
  for (const std::string& physical : group.physical_devices)
    ++running_[{group.owner, group.priority, physical}];
  return started;
}

void WaitingJobs::Finish(const Group& group) {
  for (const std::string& physical : group.physical_devices) {
    const auto count = running_.find({group.owner, group.priority, physical});
    if (--count->second == 0) running_.erase(count);
  }
}

bool WaitingJobs::HasRoom(const Group& group) const {
  return std::ranges::all_of(group.physical_devices, [&](const std::string& physical) {
    const auto count = running_.find({group.owner, group.priority, physical});
    return count == running_.end() || count->second < running_per_device_;
  });
}

}  // namespace quern::service
