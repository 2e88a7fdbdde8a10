#pragma once

// The array algorithms that take more than one primitive, or must check their input. They are the
// same code on every device. docs/arrays.md defines them, and checked_folds.h has reductions and
// scans.

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "backends/device.h"
#include "kernels/arrays/elements/primitives.h"

namespace quern::arrays {

std::unique_ptr<Primitives> MakePrimitives(Device& device);

// Runs a map that flags nothing.
absl::StatusOr<Array> RunMap(Primitives& primitives, const MapArgs& args);

// An i64 array whose one element is `value`.
absl::StatusOr<Array> IndexArray(Primitives& primitives, uint64_t value);

absl::StatusOr<Array> Slice(Primitives& primitives, const Array& array, uint64_t start,
                            uint64_t end, uint64_t stride);
absl::StatusOr<Array> Convert(Primitives& primitives, const Array& array, int type);
absl::StatusOr<Array> Gather(Primitives& primitives, const Array& array, const Array& indices);
absl::StatusOr<Array> Scatter(Primitives& primitives, const Array& target, const Array& indices,
                              const Array& values);

// The first index of the minimum or maximum as the key, and that element as the value.
absl::StatusOr<Pairs> FindExtreme(Primitives& primitives, const Array& array, int fold);

absl::StatusOr<Pairs> Sort(Primitives& primitives, const Pairs& pairs, bool is_descending);
absl::StatusOr<Array> Argsort(Primitives& primitives, const Array& keys, bool is_descending);
absl::StatusOr<Array> BinarySearch(Primitives& primitives, const Array& sorted, const Array& values,
                                   bool is_upper);

// A u32 flag for each element, set if it starts a run of equal ones, or if `of_ends` ends one.
absl::StatusOr<Array> RunFlags(Primitives& primitives, const Array& keys, bool of_ends);
absl::StatusOr<Array> Unique(Primitives& primitives, const Array& array);
absl::StatusOr<Array> Histogram(Primitives& primitives, const Array& array, uint64_t bins,
                                double low, double high);

// The array as formulas read it, in which a float that is not finite is #NUM!.
absl::StatusOr<ArrayAsCells> AsCells(Primitives& primitives, const Array& array);
// A formula's result as doubles, with 0 and 1 for logicals. If `as_flags`, a u32 flag for each cell
// that is true instead.
absl::StatusOr<Array> FromCells(Primitives& primitives, const formula::Column& column,
                                bool as_flags);

absl::Status CheckSameLength(const Array& a, const Array& b);

}  // namespace quern::arrays
