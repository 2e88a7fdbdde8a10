#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "kernels/arrays/elements/array.h"
#include "kernels/arrays/elements/passes.h"

namespace quern::arrays {

// A Pass with whole arrays in place of its pointers.
struct PassOrder {
  int kind;
  uint64_t count;  // Of the elements to go through.
  int out_type = U32;
  const Array* a = nullptr;
  const Array* b = nullptr;
  const Array* c = nullptr;
  u64 p = 0, q = 0, r = 0;

  uint64_t out_length() const;
  bool may_flag() const;
};

struct PassResult {
  Array out;
  std::optional<uint64_t> first_flagged;
};

struct ScanOrder {
  int fold = FOLD_ADD;
  bool is_exclusive = false;
  const Array* starts = nullptr;  // A u32 for each element, which is 1 where the scan starts anew.
};

struct Pairs {
  Array keys;
  std::optional<Array> values;
};

// The few parallel operations of which all the algorithms are made, on one device. Any array may be
// empty. A GPU may still be working when a call returns.
class Primitives {
 public:
  virtual ~Primitives() = default;

  // These compile ahead what the calls below would otherwise compile. Thread-safe, unlike the rest.
  virtual absl::Status PreparePasses() { return absl::OkStatus(); }
  virtual absl::Status PrepareFolds(int /*fold*/, int /*type*/, bool /*by_segments*/) {
    return absl::OkStatus();
  }
  virtual absl::Status PrepareSort(int /*key_type*/, std::optional<int> /*value_type*/) {
    return absl::OkStatus();
  }

  virtual absl::StatusOr<PassResult> Run(const PassOrder& order) = 0;

  // One element: the fold of the array, or of its products with `factors`.
  virtual absl::StatusOr<Array> Reduce(const Array& array, int fold, const Array* factors) = 0;
  virtual absl::StatusOr<Array> Scan(const Array& array, const ScanOrder& order) = 0;

  // Stable, and by the keys' bits as unsigned integers.
  virtual absl::StatusOr<Pairs> Sort(const Pairs& pairs) = 0;

  // How often each u32 below `bin_count` occurs, as u32.
  virtual absl::StatusOr<Array> Count(const Array& bins, uint64_t bin_count) = 0;

  // The elements whose u32 flag is 1.
  virtual absl::StatusOr<Array> Select(const Array& array, const Array& flags);

  struct Partitioned {
    Array array;
    uint64_t selected;
  };

  // The same, and after them the others if wanted.
  absl::StatusOr<Partitioned> Partition(const Array& array, const Array& flags, bool keeps_others);

  // Waits for the device.
  virtual absl::Status Finish() { return absl::OkStatus(); }
};

}  // namespace quern::arrays
