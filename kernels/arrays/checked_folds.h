#pragma once

// Reductions and scans that fail if an integer result does not fit in its type.
//
// The primitives wrap around, which gives the true result whenever that fits, in any order of
// operations. So only final results are checked, never intermediate ones, and every device agrees.

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/arrays/elements/primitives.h"

namespace quern::arrays {

// An exact sum first adds groups of this many elements, so that it writes far less than it reads.
inline constexpr uint64_t kLimbGroup = 32;

struct FoldOptions {
  bool IsChecked(int type) const { return !wraps && !is_float(type) && fold <= FOLD_PRODUCT; }

  int fold = FOLD_SUM;
  bool wraps = false;
};

// The error for a result, such as "the product", that does not fit.
absl::Status Overflow(std::string_view result, int type);

// Compiles in advance for Reduce and InnerProduct, or if `by_segments` for ReduceByKey.
absl::Status PrepareReduction(Primitives& primitives, FoldOptions options, int type,
                              bool by_segments);

absl::StatusOr<Array> Reduce(Primitives& primitives, const Array& array, FoldOptions options);
absl::StatusOr<Array> InnerProduct(Primitives& primitives, const Array& a, const Array& b,
                                   bool wraps);
absl::StatusOr<Array> Scan(Primitives& primitives, const Array& array, FoldOptions options,
                           bool is_exclusive);
absl::StatusOr<Pairs> ReduceByKey(Primitives& primitives, const Array& keys, const Array& values,
                                  FoldOptions options);

}  // namespace quern::arrays
