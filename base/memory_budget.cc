#include "base/memory_budget.h"

#include <algorithm>

#include "base/errors.h"
#include "base/host_limits.h"
#include "base/status_macros.h"
#include "base/work_context.h"

namespace quern {
namespace {

// Waiting for others to free memory is pointless if they hold less than this share of it. A
// reservation states all that it needs, whereas work that is growing would go on to ask for more.
constexpr double kNegligibleForReservation = 1.0 / 64;
constexpr double kNegligibleForGrowth = 1.0 / 4;

size_t NotNegative(int64_t bytes) { return std::max<int64_t>(bytes, 0); }

}  // namespace

MemoryBudget::MemoryBudget(std::string name, size_t limit) : name_(std::move(name)) {
  SetLimit(limit);
}

void MemoryBudget::SetLimit(size_t limit, double share) {
  limit_ = std::min<size_t>(limit, INT64_MAX / 4);
  identity_limit_ = static_cast<size_t>(share * static_cast<double>(limit_));
}

MemoryBudget::Account& MemoryBudget::AccountOf(const std::string& identity) {
  const std::scoped_lock lock(accounts_mutex_);
  return accounts_.try_emplace(identity, *this, identity, accounts_.size() + 1).first->second;
}

MemoryBudget::Usage& MemoryBudget::CurrentUsage() {
  MemoryMeter* meter = CurrentWork().memory;
  return meter != nullptr ? meter->In(*this) : outside_work_;
}

int64_t MemoryBudget::LimitOf(const Account& account) const {
  return static_cast<int64_t>(account.identity.empty() ? limit_ : identity_limit_);
}

bool MemoryBudget::HasRoom(const Account& account, int64_t bytes) const {
  return allocated_ + unused_reservation_ + bytes <= static_cast<int64_t>(limit_) &&
         account.allocated + account.unused_reservation + bytes <= LimitOf(account);
}

void MemoryBudget::AddUnusedReservation(Usage& usage, int64_t bytes) {
  usage.unused_reservation += bytes;
  usage.account->unused_reservation += bytes;
  unused_reservation_ += bytes;
}

void MemoryBudget::Apply(Usage& usage, int64_t bytes) {
  usage.allocated += bytes;
  usage.account->allocated += bytes;
  allocated_ += bytes;
  AddUnusedReservation(usage,
                       std::clamp<int64_t>(usage.unused_reservation - bytes, 0, usage.reserved) -
                           usage.unused_reservation);
}

absl::Status MemoryBudget::CheckFits(double bytes) {
  const auto limit = static_cast<double>(LimitOf(*CurrentUsage().account));
  return bytes <= limit ? absl::OkStatus() : OutOfMemory(name_, bytes, limit);
}

absl::StatusOr<Lease> MemoryBudget::Reserve(double bytes) {
  if (bytes < 1) return Lease();
  RETURN_IF_ERROR(CheckFits(bytes));
  const auto amount = static_cast<int64_t>(bytes);
  Usage& usage = CurrentUsage();
  std::unique_lock lock(mutex_);
  if (!HasRoom(*usage.account, amount)) {
    lock.unlock();
    return Refuse(usage, bytes, kNegligibleForReservation);
  }
  usage.reserved += amount;
  AddUnusedReservation(usage, amount);
  reserved_ += amount;
  lock.unlock();
  return Lease([this, &usage, amount] {
    const std::scoped_lock held(mutex_);
    reserved_ -= amount;
    usage.reserved -= amount;
    Apply(usage, 0);
  });
}

absl::StatusOr<MemoryBudget::Account*> MemoryBudget::Allocate(size_t bytes) {
  Usage& usage = CurrentUsage();
  if (bytes <= limit_) {
    const auto amount = static_cast<int64_t>(bytes);
    const std::scoped_lock lock(mutex_);
    if (amount <= usage.unused_reservation ||
        HasRoom(*usage.account, amount - usage.unused_reservation)) {
      Apply(usage, amount);
      return usage.account;
    }
  }
  return RefuseGrowth(usage, bytes);
}

void MemoryBudget::Free(Account& account, size_t bytes) {
  Usage& usage = account.budget.CurrentUsage();
  if (usage.account != &account) return RecordFreed(account, static_cast<int64_t>(bytes));
  account.budget.Record(usage, -static_cast<int64_t>(bytes));
}

bool MemoryBudget::Record(Usage& usage, int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  const bool is_covered = bytes <= usage.unused_reservation;
  Apply(usage, bytes);
  return is_covered || HasRoom(*usage.account, 0);
}

void MemoryBudget::RecordFreed(Account& account, int64_t bytes) {
  account.allocated -= bytes;
  account.budget.allocated_ -= bytes;
}

absl::Status MemoryBudget::RefuseGrowth(const Usage& usage, size_t bytes) const {
  return Refuse(usage, static_cast<double>(bytes), kNegligibleForGrowth);
}

absl::Status MemoryBudget::Refuse(const Usage& usage, double bytes, double negligible_share) const {
  const Account& account = *usage.account;
  std::unique_lock lock(mutex_);
  const double own =
      &usage == &outside_work_ ? 0 : NotNegative(usage.allocated) + usage.unused_reservation;
  const double by_identity = NotNegative(account.allocated + account.unused_reservation);
  const double by_all = NotNegative(allocated_ + unused_reservation_);
  lock.unlock();

  const double share = LimitOf(account);
  const bool is_past_share = by_identity + bytes > share && share < limit_;
  const double held = is_past_share ? by_identity : by_all;
  const double limit = is_past_share ? share : limit_;
  const absl::Status refusal = own + bytes > share || held - own < negligible_share * limit
                                   ? OutOfMemory(name_, bytes, std::max(0.0, share - own))
                                   : MemoryBusy(name_, bytes, held, limit);
  return is_past_share ? WithContext(refusal, "within one identity's share") : refusal;
}

size_t MemoryBudget::allocated() const { return NotNegative(allocated_); }

size_t MemoryBudget::reserved() const {
  const std::scoped_lock lock(mutex_);
  return reserved_;
}

size_t MemoryBudget::AllocatedBy(const Usage& usage) const {
  const std::scoped_lock lock(mutex_);
  return NotNegative(usage.allocated);
}

std::map<std::string, size_t> MemoryBudget::HeldByIdentity() const {
  std::map<std::string, size_t> held;
  const std::scoped_lock accounts_lock(accounts_mutex_);
  for (const auto& [identity, account] : accounts_) {
    std::unique_lock lock(mutex_);
    const int64_t bytes = account.allocated + account.unused_reservation;
    lock.unlock();
    if (bytes > 0) held[identity] = bytes;
  }
  return held;
}

MemoryBudget& HostMemory() {
  static auto* const budget = new MemoryBudget("host", HostMemoryBytes() / 4 * 3);
  return *budget;
}

MemoryBudget::Usage& MemoryMeter::In(MemoryBudget& budget) {
  if (&budget == &host_.account->budget) return host_;
  const std::scoped_lock lock(mutex_);
  for (MemoryBudget::Usage& usage : devices_) {
    if (&usage.account->budget == &budget) return usage;
  }
  return devices_.emplace_back(&budget.AccountOf(host_.account->identity));
}

}  // namespace quern
