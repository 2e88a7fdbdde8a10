// The threads on which parallel loops run.

#pragma once

#include <condition_variable>
#include <cstddef>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"

namespace quern {

// Spreads a loop over size() threads, of which the caller is one. Thread-safe.
//
// The helpers work in the caller's WorkContext, so they pause when it does. The pool therefore
// starts more of them when another loop finds too few idle, and ends those once they are not
// needed. It is the scheduler that lets only one loop run at a time.
class ThreadPool {
 public:
  // `worker` is below size(), and no two calls of one loop that overlap have the same one.
  using Body = absl::FunctionRef<void(size_t index, size_t worker)>;

  explicit ThreadPool(size_t threads);
  ~ThreadPool();

  size_t size() const { return size_; }

  // Calls `body` for each index below `count`, in any order, and returns when all are done. Yields
  // before each. After an exception no more are begun, and the caller gets the first one.
  void ParallelFor(size_t count, Body body);

  // Whether the calling thread is one of several in a loop.
  static bool IsInParallelLoop();

 private:
  struct Loop;
  using Threads = std::list<std::thread>;

  void AddHelper() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Help(Threads::iterator self);

  const size_t size_;
  std::mutex mutex_;
  std::condition_variable loop_started_;
  std::vector<Loop*> open_loops_ ABSL_GUARDED_BY(mutex_);  // Those that want more helpers.
  size_t idle_helpers_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  Threads helpers_ ABSL_GUARDED_BY(mutex_);
  std::thread last_ended_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace quern
