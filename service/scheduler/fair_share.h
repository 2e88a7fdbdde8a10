// Weighted fair queueing: decides which waiting task has a device next.

#pragma once

#include <compare>
#include <list>
#include <map>
#include <string>

#include "absl/functional/function_ref.h"

namespace quern::service {

// Whose work it is. Tasks with equal keys divide one share of a device between them.
struct FairShareKey {
  std::string identity;
  double weight = 1;
  std::string connection;  // What tells callers apart if they have no identity.

  auto operator<=>(const FairShareKey&) const = default;
};

// Shares a device among keys, and each key's share among its tasks.
//
// Each key and each task has a virtual clock that runs while it uses the device. The earliest goes
// next. A newcomer starts at the time that everyone would show if the device could be shared
// perfectly, so a small call waits only for the slice in progress. Not thread-safe.
class FairShare {
  struct Group;

 public:
  class Member {
    friend class FairShare;
    Group* group_ = nullptr;
    double clock_ = 0;
    bool wants_turn_ = false;
  };

  using Filter = absl::FunctionRef<bool(const Member&)>;
  static bool Anyone(const Member& /*member*/) { return true; }

  // A member stays in one place from Add to Remove.
  void Add(Member& member, const FairShareKey& share_key);
  void Remove(Member& member);

  // Time in which a member does not want a turn earns it no credit.
  void SetWantsTurn(Member& member, bool wants_turn);
  void Charge(Member& member, double seconds);

  // Null if nobody who is eligible wants a turn.
  Member* Next(Filter is_eligible = Anyone) const;

 private:
  struct Group {
    FairShareKey share_key;
    double clock = 0;
    double fair_time = 0;  // Of its members.
    std::list<Member*> members;

    Member* Earliest(Filter is_eligible = Anyone) const;
  };

  std::list<Group> groups_;
  double fair_time_ = 0;
};

}  // namespace quern::service
