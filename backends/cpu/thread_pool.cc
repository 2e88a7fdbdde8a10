#include "backends/cpu/thread_pool.h"

namespace quern {

ThreadPool::ThreadPool(size_t threads) {
  for (size_t worker = 1; worker < threads; ++worker) {
    helpers_.emplace_back([this, worker] { Help(worker); });
  }
}

ThreadPool::~ThreadPool() {
  const absl::MutexLock lock(mutex_);
  stopping_ = true;
  loop_started_.SignalAll();
}

void ThreadPool::Loop::Work(size_t worker) {
  for (size_t index = next++; index < count; index = next++) body(index, worker);
}

void ThreadPool::ParallelFor(size_t count, Body body) {
  Loop loop{body, count};
  if (count <= 1) {
    loop.Work(0);
    return;
  }
  const absl::MutexLock turn(one_loop_at_a_time_);
  {
    const absl::MutexLock lock(mutex_);
    loop_ = &loop;
    ++loops_started_;
  }
  loop_started_.SignalAll();
  loop.Work(0);

  // Helpers that have not woken yet are not waited for, so short loops stay short.
  const absl::MutexLock lock(mutex_);
  loop_ = nullptr;
  while (busy_helpers_ > 0) helpers_left_.Wait(&mutex_);
}

void ThreadPool::Help(size_t worker) {
  uint64_t last_joined = 0;
  const absl::MutexLock lock(mutex_);
  while (!stopping_) {
    if (loop_ == nullptr || last_joined == loops_started_) {
      loop_started_.Wait(&mutex_);
      continue;
    }
    Loop* const loop = loop_;
    last_joined = loops_started_;
    ++busy_helpers_;
    mutex_.unlock();
    loop->Work(worker);
    mutex_.lock();
    if (--busy_helpers_ == 0) helpers_left_.Signal();
  }
}

}  // namespace quern
