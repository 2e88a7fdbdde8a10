#include "service/scheduler/device_queue.h"

#include <chrono>

namespace quern::service {
namespace {

constexpr std::chrono::milliseconds kStopCheckInterval(10);

}  // namespace

absl::Time SteadyNow() {
  return absl::UnixEpoch() + absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

DeviceQueue::Ticket::Ticket(DeviceQueue& queue, const FairShareKey& share_key, Use use)
    : queue_(queue), use_(use) {
  const std::scoped_lock lock(queue_.mutex_);
  identity_time_ = &queue_.time_by_identity_[share_key.identity];
  queue_.shares_.Add(*this, share_key);
  queue_.length_ += use_ == Use::kSlice;
  ++queue_.arrivals_;
}

DeviceQueue::Ticket::~Ticket() {
  const std::scoped_lock lock(queue_.mutex_);
  const absl::Time now = queue_.Account();
  queue_.Finish(*this);
  queue_.shares_.Remove(*this);
  queue_.length_ -= use_ == Use::kSlice;
  queue_.GiveTurns(now);
}

absl::Status DeviceQueue::Ticket::AwaitTurn(StopCheck should_stop) {
  while (true) {
    const absl::Status stop = should_stop();
    std::unique_lock lock(queue_.mutex_);
    const absl::Time now = queue_.Account();
    if (!stop.ok()) queue_.Finish(*this);
    queue_.shares_.SetWantsTurn(*this, stop.ok());
    queue_.GiveTurns(now);
    RETURN_IF_ERROR(stop);
    if (!has_turn_) turn_came_.wait_for(lock, kStopCheckInterval);
    if (has_turn_) return absl::OkStatus();
  }
}

bool DeviceQueue::Ticket::has_turn() const {
  const std::scoped_lock lock(queue_.mutex_);
  return has_turn_;
}

void DeviceQueue::Ticket::EndTurn(bool wants_another, Use next_use) {
  const std::scoped_lock lock(queue_.mutex_);
  const absl::Time now = queue_.Account();
  queue_.Finish(*this);
  use_ = next_use;
  queue_.shares_.SetWantsTurn(*this, wants_another);
  queue_.GiveTurns(now);
}

size_t DeviceQueue::length() const {
  const std::scoped_lock lock(mutex_);
  return length_;
}

uint64_t DeviceQueue::arrivals() const {
  const std::scoped_lock lock(mutex_);
  return arrivals_;
}

absl::Duration DeviceQueue::OldestTurnAge() const {
  const std::scoped_lock lock(mutex_);
  return holders_.empty() ? absl::ZeroDuration() : now_() - holders_.front()->turn_start_;
}

std::map<std::string, absl::Duration> DeviceQueue::TimeByIdentity() const {
  const std::scoped_lock lock(mutex_);
  return time_by_identity_;
}

absl::Time DeviceQueue::Account() {
  const absl::Time now = now_();
  for (Ticket* holder : holders_) holder->turn_cost_ += (now - accounted_until_) / holders_.size();
  return accounted_until_ = now;
}

void DeviceQueue::Finish(Ticket& ticket) {
  if (!std::exchange(ticket.has_turn_, false)) return;
  std::erase(holders_, &ticket);
  *ticket.identity_time_ += ticket.turn_cost_;
  shares_.Charge(ticket, absl::ToDoubleSeconds(std::exchange(ticket.turn_cost_, {})));
}

void DeviceQueue::GiveTurns(absl::Time now) {
  while (true) {
    bool has_slice = false;
    size_t busy_processors = 0;
    for (const Ticket* holder : holders_) {
      has_slice |= holder->use_ == Use::kSlice;
      if (now - holder->turn_start_ >= kOverdue) continue;
      busy_processors += holder->use_ == Use::kSerialHost ? 1 : processors_;
    }
    if (busy_processors >= processors_) return;
    auto* next = static_cast<Ticket*>(shares_.Next([&](const FairShare::Member& member) {
      const auto& ticket = static_cast<const Ticket&>(member);
      return !ticket.has_turn_ && !(has_slice && ticket.use_ == Use::kSlice);
    }));
    // Nobody overtakes one that waits for all the processors.
    if (next == nullptr || (busy_processors > 0 && next->use_ != Use::kSerialHost)) return;
    holders_.push_back(next);
    next->has_turn_ = true;
    next->turn_start_ = now;
    next->turn_came_.notify_one();
  }
}

}  // namespace quern::service
