#include "service/jobs/job_lanes.h"

#include <algorithm>

namespace quern::service {

void JobLanes::Add(const Lane& lane, int64_t id, std::string job) {
  waiting_[lane].emplace(id, std::move(job));
}

void JobLanes::Remove(const Lane& lane, int64_t id) {
  const auto jobs = waiting_.find(lane);
  if (jobs == waiting_.end()) return;
  jobs->second.erase(id);
  if (jobs->second.empty()) waiting_.erase(jobs);
}

std::optional<JobLanes::Turn> JobLanes::StartNext() {
  std::optional<Turn> turn;
  int64_t oldest = 0;
  for (const auto& [lane, jobs] : waiting_) {
    const auto& [id, job] = *jobs.begin();
    if ((turn && id > oldest) || !HasRoom(lane)) continue;
    oldest = id;
    turn = {lane, job};
  }
  if (!turn) return std::nullopt;
  const Lane& lane = turn->lane;
  Remove(lane, oldest);
  for (const std::string& card : lane.cards) ++running_[{lane.owner, lane.priority, card}];
  return turn;
}

void JobLanes::Finish(const Lane& lane) {
  for (const std::string& card : lane.cards) {
    const auto count = running_.find({lane.owner, lane.priority, card});
    if (--count->second == 0) running_.erase(count);
  }
}

bool JobLanes::HasRoom(const Lane& lane) const {
  return std::ranges::all_of(lane.cards, [&](const std::string& card) {
    const auto count = running_.find({lane.owner, lane.priority, card});
    return count == running_.end() || count->second < running_per_card_;
  });
}

}  // namespace quern::service
