// Decides which waiting job starts next.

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

// An owner may run a few jobs of each priority on each physical device. A job counts against
// every one that it may use, so no way of naming devices runs more. Nobody waits behind another's
// endless jobs, and an urgent job never waits behind ordinary ones. Not thread-safe.
class WaitingJobs {
 public:
  // Jobs that count against the same limits.
  struct Group {
    std::string owner;
    int priority = 0;
    std::set<std::string> physical_devices;

    auto operator<=>(const Group&) const = default;
  };

  struct StartedJob {
    Group group;
    std::string job;
  };

  explicit WaitingJobs(size_t running_per_device) : running_per_device_(running_per_device) {}

  // Ids rise with the time of submission.
  void Add(const Group& group, int64_t id, std::string job);
  // Does nothing if the job has started.
  void Remove(const Group& group, int64_t id);

  bool Contains(const Group& group, int64_t id) const;

  // The oldest job that has room. It counts as running until Finish.
  std::optional<StartedJob> StartNext();
  void Finish(const Group& group);

 private:
  bool HasRoom(const Group& group) const;

  const size_t running_per_device_;
  std::map<Group, std::map<int64_t, std::string>> waiting_;
  std::map<std::tuple<std::string, int, std::string>, size_t> running_;  // Owner, priority, device.
};

}  // namespace quern::service
