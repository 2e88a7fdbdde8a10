// Counts the bytes that each owner has in the job store, and says how many each may have.

#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace quern::service {

// What one owner's jobs take of the job store.
struct StoreUsage {
  int64_t unfinished_bytes = 0;  // Requests, inputs and checkpoints.
  int64_t done_bytes = 0;        // Results.
  int64_t done_jobs = 0;

  int64_t bytes() const { return unfinished_bytes + done_bytes; }
  StoreUsage operator-() const { return {-unfinished_bytes, -done_bytes, -done_jobs}; }
};

// Divides the job store among owners. Each may have three quarters of what the others leave, so
// there is room for one more however much they take. Not thread-safe.
class StoreShares {
 public:
  explicit StoreShares(uint64_t limit_bytes);

  void Add(const std::string& owner, const StoreUsage& change);

  StoreUsage UsageOf(const std::string& owner) const;
  const std::map<std::string, StoreUsage>& by_owner() const { return by_owner_; }

  int64_t ShareOf(const std::string& owner) const;
  // That of an owner who has the store alone.
  int64_t largest_share() const { return limit_bytes_ - limit_bytes_ / 4; }

 private:
  const int64_t limit_bytes_;
  std::map<std::string, StoreUsage> by_owner_;
};

}  // namespace quern::service
