#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/arrays/elements/primitives.h"

// Reductions and scans that refuse an integer result which does not fit in its type.
//
// The primitives wrap, which gives the true result whenever that fits, in any order of operations.
// So only results are judged, never partial ones, and every device gives the same verdict.
namespace quern::arrays {

// An exact sum first adds so many neighbours, so that it writes far less than it reads.
inline constexpr uint64_t kLimbGroup = 32;

struct Folding {
  bool IsChecked(int type) const { return !wraps && !is_float(type) && fold <= FOLD_MULTIPLY; }

  int fold = FOLD_ADD;
  bool wraps = false;
};

// The error for a result, such as "the product", that does not fit.
absl::Status Overflow(std::string_view result, int type);

// Compiles ahead for Reduce and InnerProduct, or by segments for ReduceByKey.
absl::Status PrepareTotals(Primitives& on, Folding folding, int type, bool by_segments);

absl::StatusOr<Array> Reduce(Primitives& on, const Array& array, Folding folding);
absl::StatusOr<Array> InnerProduct(Primitives& on, const Array& a, const Array& b, bool wraps);
absl::StatusOr<Array> Scan(Primitives& on, const Array& array, Folding folding, bool is_exclusive);
absl::StatusOr<Pairs> ReduceByKey(Primitives& on, const Array& keys, const Array& values,
                                  Folding folding);

}  // namespace quern::arrays
