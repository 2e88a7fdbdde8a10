#include "service/scheduler/fair_share.h"

#include <algorithm>

namespace quern::service {

FairShare::Member* FairShare::Group::Earliest(Filter is_eligible) const {
  Member* earliest = nullptr;
  for (Member* member : members) {
    if (member->wants_turn_ && (earliest == nullptr || member->clock_ < earliest->clock_) &&
        is_eligible(*member)) {
      earliest = member;
    }
  }
  return earliest;
}

void FairShare::Add(Member& member, const FairShareKey& share_key) {
  const auto found = std::ranges::find(groups_, share_key, &Group::share_key);
  member.group_ = found != groups_.end() ? &*found : &groups_.emplace_back(share_key);
  member.group_->members.push_back(&member);
}

void FairShare::Remove(Member& member) {
  member.group_->members.remove(&member);
  groups_.remove_if([](const Group& group) { return group.members.empty(); });
}

void FairShare::SetWantsTurn(Member& member, bool wants_turn) {
  Group& group = *member.group_;
  if (wants_turn && !member.wants_turn_) {
    member.clock_ = std::max(member.clock_, group.fair_time);
    if (group.Earliest() == nullptr) group.clock = std::max(group.clock, fair_time_);
  }
  member.wants_turn_ = wants_turn;
}

void FairShare::Charge(Member& member, double seconds) {
  Group& group = *member.group_;
  member.clock_ += seconds;
  group.clock += seconds / group.share_key.weight;

  double total_weight = 0;
  for (const Group& other : groups_) {
    if (other.Earliest() != nullptr) total_weight += other.share_key.weight;
  }
  const auto sharers = std::ranges::count(group.members, true, &Member::wants_turn_);
  // A fair time that fell behind everyone's clock would give newcomers a head start.
  fair_time_ = std::max(fair_time_ + seconds / total_weight, Next()->group_->clock);
  group.fair_time = std::max(group.fair_time + seconds / sharers, group.Earliest()->clock_);
}

FairShare::Member* FairShare::Next(Filter is_eligible) const {
  Member* next = nullptr;
  for (const Group& group : groups_) {
    if (next != nullptr && next->group_->clock <= group.clock) continue;
    if (Member* earliest = group.Earliest(is_eligible)) next = earliest;
  }
  return next;
}

}  // namespace quern::service
