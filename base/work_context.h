// Which call or job a thread is working for, so that code at any depth can be paused, cancelled and
// charged for its memory without passing that down.
//
// Any loop whose length a request decides calls Yield or YieldAfter. There the scheduler may keep
// the thread waiting while other work has its turn, or end the work with an Interruption, which
// CatchExceptions turns into a status. So yield only where no other work's lock is held and no
// state that tasks share is half changed. Outside a WorkScope, yielding does nothing.

#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"

namespace quern {

class MemoryMeter;

// The scheduler's side of yielding. Thread-safe.
class Yielder {
 public:
  virtual ~Yielder() = default;
  // Returns at once unless the time slice is over, and otherwise when the work has another. An
  // error means that the work must stop.
  virtual absl::Status Yield() = 0;
  // The same for work that is only waiting for something, which therefore needs no time slice.
  virtual absl::Status YieldWhileWaiting() = 0;
  // How long the work has waited in Yield so far.
  virtual std::chrono::nanoseconds paused() const = 0;
};

struct WorkContext {
  // Charged for buffers, and also for the heap while there is a yielder.
  MemoryMeter* memory = nullptr;
  Yielder* yielder = nullptr;
};

WorkContext CurrentWork();

// Sets the calling thread's context, until it is destroyed.
class WorkScope {
 public:
  explicit WorkScope(WorkContext context);
  WorkScope(const WorkScope&) = delete;
  WorkScope& operator=(const WorkScope&) = delete;
  ~WorkScope();

 private:
  const WorkContext outer_;
};

// In this scope the work is not paused, stopped or refused heap memory. For changes to what tasks
// share, and for calls into drivers and gRPC, through which no exception may pass.
class Uninterruptible : WorkScope {
 public:
  Uninterruptible() : WorkScope({.memory = CurrentWork().memory}) {}
};

// A steady clock that stands still while the calling thread's work is paused, for timing work.
std::chrono::steady_clock::time_point WorkTime();

// Costs as much as reading the clock.
void Yield();
// For a loop that polls or sleeps.
void YieldWhileWaiting();

namespace internal {
extern constinit thread_local int64_t steps_until_yield;
}

// For inner loops: yields once in about a thousand steps, each of up to a few microseconds.
inline void YieldAfter(int64_t steps = 1) {
  internal::steps_until_yield -= steps;
  if (internal::steps_until_yield < 0) Yield();
}

// For a replacement of operator new and delete. ChargeHeap returns the number of the account that
// it charged, or 0 for none. Past the budget it throws a std::bad_alloc for a large block, and
// otherwise leaves it to the next yield to end the work.
size_t ChargeHeap(size_t bytes);
void CreditHeap(size_t account, size_t bytes) noexcept;
inline constexpr size_t kMaxHeapAccounts = size_t{1} << 16;

}  // namespace quern
