// Limits on host and device memory, and who holds how much of each.

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "base/lease.h"

namespace quern {

class MemoryMeter;

// The limit on one memory, the host's or a GPU's. Bytes are charged before they are allocated, to
// the work that the calling thread is doing (see WorkScope) and to that work's identity, which may
// have only a share. Work can also reserve ahead, so that it does not fail half-way; what it then
// allocates comes out of its reservation first.
//
// A refusal is OUT_OF_MEMORY if waiting would not help, and otherwise MEMORY_BUSY with a retry
// delay. Nothing here waits. Must outlive what is charged to it. Thread-safe.
class MemoryBudget {
 public:
  // What one identity holds. It lasts as long as the budget.
  struct Account {
    MemoryBudget& budget;
    const std::string identity;
    const size_t number;  // From 1, in order of creation.
    std::atomic<int64_t> allocated = 0;
    int64_t unused_reservation = 0;  // Reserved and not yet allocated.
  };

  // What one call or job holds.
  struct Usage {
    Account* account;
    int64_t allocated = 0;
    int64_t reserved = 0;
    int64_t unused_reservation = 0;
  };

  MemoryBudget(std::string name, size_t limit);

  // Before use. An identity may have `share` of the limit; callers without one may have it all.
  void SetLimit(size_t limit, double share = 1);

  size_t limit() const { return limit_; }
  size_t identity_limit() const { return identity_limit_; }

  // OUT_OF_MEMORY if this much could never be had.
  absl::Status CheckFits(double bytes);
  // The lease must end before the work's meter does.
  absl::StatusOr<Lease> Reserve(double bytes);

  // Returns the account to pass to Free, which any thread may call.
  absl::StatusOr<Account*> Allocate(size_t bytes);
  static void Free(Account& account, size_t bytes);

  // For bytes that are allocated already, or freed if negative. Returns whether the limits hold.
  bool Record(Usage& usage, int64_t bytes);
  // For bytes that no work in progress should get credit for. Takes no lock.
  static void RecordFreed(Account& account, int64_t bytes);
  // Why `usage` cannot grow by that much.
  absl::Status RefuseGrowth(const Usage& usage, size_t bytes) const;

  Account& AccountOf(const std::string& identity);

  size_t allocated() const;
  size_t reserved() const;
  size_t AllocatedBy(const Usage& usage) const;
  // Allocated or reserved, for each identity that has any.
  std::map<std::string, size_t> HeldByIdentity() const;

 private:
  Usage& CurrentUsage();
  int64_t LimitOf(const Account& account) const;
  absl::Status Refuse(const Usage& usage, double bytes, double negligible_share) const;

  // These three need the mutex.
  bool HasRoom(const Account& account, int64_t bytes) const;
  void AddUnusedReservation(Usage& usage, int64_t bytes);
  void Apply(Usage& usage, int64_t bytes);

  const std::string name_;
  size_t limit_;
  size_t identity_limit_;

  mutable std::mutex accounts_mutex_;
  std::map<std::string, Account> accounts_;

  // Operator new takes this one, so nothing may allocate while holding it.
  mutable std::mutex mutex_;
  std::atomic<int64_t> allocated_ = 0;
  int64_t reserved_ = 0;
  int64_t unused_reservation_ = 0;
  Usage outside_work_{&AccountOf("")};
};

// Three quarters of HostMemoryBytes(), unless another limit is set.
MemoryBudget& HostMemory();

// The memory of one call, or of one attempt at a job, in every budget. Thread-safe.
class MemoryMeter {
 public:
  explicit MemoryMeter(const std::string& identity) : host_{&HostMemory().AccountOf(identity)} {}

  MemoryBudget::Usage& host() { return host_; }
  MemoryBudget::Usage& In(MemoryBudget& budget);

 private:
  MemoryBudget::Usage host_;
  std::mutex mutex_;
  std::list<MemoryBudget::Usage> devices_;
};

}  // namespace quern
