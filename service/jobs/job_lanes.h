#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

namespace quern::service {

// Decides which waiting job starts next.
//
// An owner may run a few jobs of each priority on each card. A job counts against every card that
// it may use, so no way of naming devices runs more. Nobody waits behind another's endless jobs,
// and an urgent job never waits behind ordinary ones. Not thread-safe.
class JobLanes {
 public:
  struct Lane {
    std::string owner;
    int priority = 0;
    std::set<std::string> cards;

    auto operator<=>(const Lane&) const = default;
  };

  struct Turn {
    Lane lane;
    std::string job;
  };

  explicit JobLanes(size_t running_per_card) : running_per_card_(running_per_card) {}

  // Ids rise with the time of submission.
  void Add(const Lane& lane, int64_t id, std::string job);
  // Does nothing if the job has started.
  void Remove(const Lane& lane, int64_t id);

  // The oldest job that has room. It counts as running until Finish.
  std::optional<Turn> StartNext();
  void Finish(const Lane& lane);

 private:
  bool HasRoom(const Lane& lane) const;

  const size_t running_per_card_;
  std::map<Lane, std::map<int64_t, std::string>> waiting_;
  std::map<std::tuple<std::string, int, std::string>, size_t> running_;  // Owner, priority, card.
};

}  // namespace quern::service
