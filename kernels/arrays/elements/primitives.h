#pragma once

// The few parallel operations that each back end supplies, of which all array algorithms are made.

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "kernels/arrays/elements/array.h"
#include "kernels/arrays/elements/maps.h"

namespace quern::arrays {

// A MapOp (maps.h) with whole arrays in place of its pointers.
struct MapArgs {
  int kind;
  uint64_t count;  // The number of indices to visit.
  int out_type = U32;
  const Array* a = nullptr;
  const Array* b = nullptr;
  const Array* c = nullptr;
  u64 p = 0, q = 0, r = 0;

  uint64_t out_length() const;
  bool may_flag() const;
};

struct MapResult {
  Array out;
  std::optional<uint64_t> first_flagged;
};

struct ScanOptions {
  int fold = FOLD_SUM;
  bool is_exclusive = false;
  // For a segmented scan: a u32 for each element, 1 where a segment starts.
  const Array* head_flags = nullptr;
};

struct Pairs {
  Array keys;
  std::optional<Array> values;
};

// The primitives of one device. Any array may be empty. A GPU may still be working when a call
// returns.
class Primitives {
 public:
  virtual ~Primitives() = default;

  // These compile in advance what the calls below would otherwise compile. Only these are
  // thread-safe.
  virtual absl::Status PrepareMaps() { return absl::OkStatus(); }
  virtual absl::Status PrepareFolds(int /*fold*/, int /*type*/, bool /*by_segments*/) {
    return absl::OkStatus();
  }
  virtual absl::Status PrepareSort(int /*key_type*/, std::optional<int> /*value_type*/) {
    return absl::OkStatus();
  }

  virtual absl::StatusOr<MapResult> Run(const MapArgs& args) = 0;

  // An array of one element: the fold of `array`, or of its products with `factors` if not null.
  virtual absl::StatusOr<Array> Reduce(const Array& array, int fold, const Array* factors) = 0;
  virtual absl::StatusOr<Array> Scan(const Array& array, const ScanOptions& options) = 0;

  // A stable sort that compares the keys' bits as unsigned integers.
  virtual absl::StatusOr<Pairs> Sort(const Pairs& pairs) = 0;

  // A histogram: how often each u32 below `bin_count` occurs in `bins`, as u32.
  virtual absl::StatusOr<Array> Histogram(const Array& bins, uint64_t bin_count) = 0;

  // The elements whose u32 flag is 1.
  virtual absl::StatusOr<Array> Select(const Array& array, const Array& flags);

  struct Partitioned {
    Array array;
    uint64_t selected;
  };

  // The elements whose flag is 1, followed by the others if `keeps_others`. Both keep their order.
  absl::StatusOr<Partitioned> Partition(const Array& array, const Array& flags, bool keeps_others);

  // Waits for the device.
  virtual absl::Status Finish() { return absl::OkStatus(); }
};

}  // namespace quern::arrays
