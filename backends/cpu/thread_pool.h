#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"

namespace quern {

// Spreads a loop over a fixed set of threads, of which the caller is one.
class ThreadPool {
 public:
  // `worker` is below size(), and no two calls that overlap have the same one.
  using Body = absl::FunctionRef<void(size_t index, size_t worker)>;

  explicit ThreadPool(size_t threads);
  ~ThreadPool();

  size_t size() const { return helpers_.size() + 1; }

  // Calls `body` for each index below `count`, in any order, and returns when all are done. Loops
  // from different threads take turns; `body` must not start one.
  void ParallelFor(size_t count, Body body);

 private:
  struct Loop {
    Body body;
    size_t count;
    std::atomic<size_t> next = 0;

    void Work(size_t worker);
  };

  void Help(size_t worker);

  absl::Mutex one_loop_at_a_time_;
  absl::Mutex mutex_;
  absl::CondVar loop_started_;
  absl::CondVar helpers_left_;
  Loop* loop_ ABSL_GUARDED_BY(mutex_) = nullptr;
  uint64_t loops_started_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t busy_helpers_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> helpers_;
};

}  // namespace quern
