#pragma once

#include <cstddef>
#include <list>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/device.h"
#include "kernels/collatz/verify/filter.h"
#include "kernels/slice_pacer.h"

namespace quern::collatz {

// A filter with what tasks have built and learnt about it, which they touch only inside slices.
struct CachedFilter {
  SieveShape shape;
  std::unique_ptr<Filter> filter;
  size_t lookahead_words_built = 0;
  SlicePacer lookahead_pacer;  // In words.
  SlicePacer pacer;            // In classes.
};

// The filters that one device used last. Thread-safe.
class FilterCache {
 public:
  explicit FilterCache(Device& device) : device_(device) {}

  // A filter whose tables are worth building for a range of at least 2^size_bits numbers, and whose
  // windows are no longer than that. `size_bits` is at least LINE_BITS + 2.
  absl::StatusOr<std::shared_ptr<CachedFilter>> Get(int size_bits, bool merges);

  // About what the tables of that filter take.
  double TableBytes(int size_bits, bool merges) const;

 private:
  Device& device_;
  absl::Mutex mutex_;
  std::list<std::shared_ptr<CachedFilter>> recent_ ABSL_GUARDED_BY(mutex_);  // The latest first.
};

}  // namespace quern::collatz
