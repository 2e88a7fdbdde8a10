#include "service/scheduler/device_queue.h"

namespace quern::service {
namespace {

constexpr absl::Duration kStopCheckInterval = absl::Milliseconds(10);

}  // namespace

DeviceQueue::Ticket::Ticket(DeviceQueue& queue, const Claim& claim) : queue_(queue) {
  const absl::MutexLock lock(queue_.mutex_);
  queue_.shares_.Add(*this, claim);
  ++queue_.length_;
  ++queue_.arrivals_;
}

DeviceQueue::Ticket::~Ticket() {
  const absl::MutexLock lock(queue_.mutex_);
  queue_.shares_.Remove(*this);
  --queue_.length_;
  if (queue_.holder_ == this) queue_.PassTurn();
}

absl::Status DeviceQueue::Ticket::AwaitTurn(StopCheck should_stop) {
  while (true) {
    const absl::Status stop = should_stop();
    const absl::MutexLock lock(queue_.mutex_);
    queue_.shares_.SetWantsTurn(*this, stop.ok());
    if (queue_.holder_ == (stop.ok() ? nullptr : this)) queue_.PassTurn();
    RETURN_IF_ERROR(stop);
    if (queue_.holder_ != this) turn_came_.WaitWithTimeout(&queue_.mutex_, kStopCheckInterval);
    if (queue_.holder_ == this) return absl::OkStatus();
  }
}

void DeviceQueue::Ticket::EndTurn(absl::Duration used, bool wants_another) {
  const absl::MutexLock lock(queue_.mutex_);
  queue_.shares_.Charge(*this, absl::ToDoubleSeconds(used));
  queue_.shares_.SetWantsTurn(*this, wants_another);
  queue_.PassTurn();
}

size_t DeviceQueue::length() const {
  const absl::MutexLock lock(mutex_);
  return length_;
}

uint64_t DeviceQueue::arrivals() const {
  const absl::MutexLock lock(mutex_);
  return arrivals_;
}

void DeviceQueue::PassTurn() {
  holder_ = static_cast<Ticket*>(shares_.Next());
  if (holder_ != nullptr) holder_->turn_came_.Signal();
}

}  // namespace quern::service
