#pragma once

// Builds and keeps the tables that one device's sweeps need.

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "backends/device.h"
#include "kernels/collatz/range.h"
#include "kernels/collatz/scan/sweeper.h"
#include "kernels/slice_sizer.h"

namespace quern::collatz {

// Together the tables stay under 100 MB. Thread-safe.
class SweepCache {
 public:
  struct Entry {
    std::unique_ptr<Sweeper> sweeper;
    u32 depth = 0;
    u32 class_count = 0;
    u32 tail_bits = 0;
  };

  explicit SweepCache(Device& device);

  // A sweeper whose tables are as large as is worthwhile for this range.
  absl::StatusOr<Entry> Get(int kind, const Range& range);

  // An upper bound on the size of those tables.
  double TableBytes(int kind, const Range& range) const;

  // Its unit is one walk. Use it only inside slices.
  SliceSizer& sizer(int kind) { return sizers_[kind]; }

 private:
  using Builder = absl::StatusOr<HostBuffer> (*)(int bits);

  int DepthFor(int kind, const Range& range) const;
  absl::StatusOr<std::shared_ptr<const ResidentData>> Table(Builder build, int bits);

  Device& device_;
  std::vector<SliceSizer> sizers_;
  std::mutex mutex_;
  std::map<std::pair<uintptr_t, int>, std::shared_ptr<const ResidentData>> tables_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace quern::collatz
