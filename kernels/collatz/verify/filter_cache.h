#pragma once

// Keeps a device's most recent filters, whose tables take long to build.

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "backends/device.h"
#include "kernels/collatz/verify/filter.h"
#include "kernels/slice_sizer.h"

namespace quern::collatz {

// A filter and the state that its tasks share. They touch it only inside slices.
struct CachedFilter {
  SieveShape shape;
  std::unique_ptr<Filter> filter;
  size_t lookahead_words_built = 0;
  SliceSizer lookahead_sizer;  // Its unit is a word.
  SliceSizer sizer;            // Its unit is a class.
};

// Thread-safe.
class FilterCache {
 public:
  explicit FilterCache(Device& device) : device_(device) {}

  // A filter whose tables are as large as is worthwhile for a range of at least 2^size_bits
  // numbers. Its windows are no longer than that. `size_bits` must be at least PROGRESSION_BITS +
  // 2.
  absl::StatusOr<std::shared_ptr<CachedFilter>> Get(int size_bits, bool merges);

  // About what the tables of that filter take.
  double TableBytes(int size_bits, bool merges) const;

 private:
  Device& device_;
  std::mutex mutex_;
  std::list<std::shared_ptr<CachedFilter>> recent_ ABSL_GUARDED_BY(mutex_);  // The latest first.
};

}  // namespace quern::collatz
