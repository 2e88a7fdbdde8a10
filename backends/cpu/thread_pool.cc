#include "backends/cpu/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/work_context.h"

namespace quern {
namespace {

// Past this many, a loop makes do with the helpers that are idle.
constexpr size_t kMaxExtraHelpers = 1024;
constexpr std::chrono::seconds kExtraHelperLifetime(2);

constinit thread_local bool is_in_parallel_loop = false;

}  // namespace

struct ThreadPool::Loop {
  void Work(size_t worker) {
    const bool was_in_loop = std::exchange(is_in_parallel_loop, true);
    const absl::Cleanup leave = [&] { is_in_parallel_loop = was_in_loop; };
    try {
      for (size_t index = next++; index < count; index = next++) {
        Yield();
        body(index, worker);
      }
    } catch (...) {
      next = count;
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  }

  const Body body;
  const size_t count;
  const WorkContext context = CurrentWork();
  std::atomic<size_t> next = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;

  // The pool's mutex guards these.
  size_t wanted_helpers = 0;
  size_t joined_helpers = 0;
  size_t busy_helpers = 0;
  std::condition_variable helpers_left;
};

ThreadPool::ThreadPool(size_t threads) : size_(std::max<size_t>(threads, 1)) {
  const std::scoped_lock lock(mutex_);
  while (helpers_.size() + 1 < size_) AddHelper();
}

ThreadPool::~ThreadPool() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  loop_started_.notify_all();
  Threads threads = std::move(helpers_);
  if (last_ended_.joinable()) threads.push_back(std::move(last_ended_));
  lock.unlock();
  for (std::thread& thread : threads) thread.join();
}

bool ThreadPool::IsInParallelLoop() { return is_in_parallel_loop; }

void ThreadPool::AddHelper() {
  Threads added(1);
  added.front() = std::thread(&ThreadPool::Help, this, added.begin());
  helpers_.splice(helpers_.end(), added);
  ++idle_helpers_;
}

void ThreadPool::ParallelFor(size_t count, Body body) {
  if (count <= 1 || size_ == 1) {
    for (size_t index = 0; index < count; ++index) {
      Yield();
      body(index, 0);
    }
    return;
  }
  const size_t helpers = std::min(count, size_) - 1;
  Loop loop{.body = body, .count = count, .wanted_helpers = helpers};
  {
    const std::scoped_lock lock(mutex_);
    size_t wanted = helpers;
    for (const Loop* open : open_loops_) wanted += open->wanted_helpers;
    while (idle_helpers_ < wanted && helpers_.size() < size_ + kMaxExtraHelpers) AddHelper();
    open_loops_.push_back(&loop);
  }
  for (size_t i = 0; i < helpers; ++i) loop_started_.notify_one();
  loop.Work(0);

  // Helpers that have not woken yet are not waited for, so short loops stay short.
  std::unique_lock lock(mutex_);
  std::erase(open_loops_, &loop);
  loop.helpers_left.wait(lock, [&] { return loop.busy_helpers == 0; });
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void ThreadPool::Help(Threads::iterator self) {
  std::unique_lock lock(mutex_);
  for (bool has_timed_out = false; !stopping_;) {
    if (open_loops_.empty()) {
      const bool is_extra = idle_helpers_ >= size_;
      if (is_extra && has_timed_out) {
        // A thread cannot join itself, so each one that ends joins the one before.
        std::thread earlier = std::exchange(last_ended_, std::move(*self));
        helpers_.erase(self);
        --idle_helpers_;
        lock.unlock();
        if (earlier.joinable()) earlier.join();
        return;
      }
      if (is_extra) {
        has_timed_out =
            loop_started_.wait_for(lock, kExtraHelperLifetime) == std::cv_status::timeout;
      } else {
        loop_started_.wait(lock);
      }
      continue;
    }
    Loop& loop = *open_loops_.back();
    if (--loop.wanted_helpers == 0) open_loops_.pop_back();
    const size_t worker = ++loop.joined_helpers;
    ++loop.busy_helpers;
    --idle_helpers_;
    lock.unlock();
    {
      const WorkScope scope(loop.context);
      loop.Work(worker);
    }
    lock.lock();
    ++idle_helpers_;
    has_timed_out = false;
    if (--loop.busy_helpers == 0) loop.helpers_left.notify_one();
  }
}

}  // namespace quern
