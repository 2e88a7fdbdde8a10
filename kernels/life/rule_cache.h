#pragma once

// Caches the compiled forms of recent rules, since finding a rule's circuit takes a search.

#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "kernels/life/rules/rule.h"

namespace quern::life {

// `Compiled` is CpuRule or RuleSource. Thread-safe.
template <typename Compiled>
class RuleCache {
 public:
  std::shared_ptr<const Compiled> Get(const Transition& transition) {
    {
      const std::scoped_lock lock(mutex_);
      const auto found = std::ranges::find(entries_, transition, &Entry::first);
      if (found != entries_.end()) return found->second;
    }
    auto compiled = std::make_shared<const Compiled>(Compiled::For(transition));
    const std::scoped_lock lock(mutex_);
    if (entries_.size() == kCapacity) entries_.pop_back();
    entries_.emplace_front(transition, compiled);
    return compiled;
  }

 private:
  static constexpr size_t kCapacity = 64;
  using Entry = std::pair<Transition, std::shared_ptr<const Compiled>>;

  std::mutex mutex_;
  std::deque<Entry> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace quern::life
