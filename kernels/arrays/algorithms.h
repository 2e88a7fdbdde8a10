#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "backends/device.h"
#include "kernels/arrays/elements/primitives.h"

// The algorithms that take more than one primitive, or must check their input. They are the same
// code on every device. docs/arrays.md defines them, and folds.h has the sums and their kin.
namespace quern::arrays {

std::unique_ptr<Primitives> MakePrimitives(Device& device);

// For a pass that flags nothing.
absl::StatusOr<Array> RunPass(Primitives& on, const PassOrder& order);

// An i64 array of one element.
absl::StatusOr<Array> Index(Primitives& on, uint64_t value);

absl::StatusOr<Array> Slice(Primitives& on, const Array& array, uint64_t start, uint64_t end,
                            uint64_t stride);
absl::StatusOr<Array> Convert(Primitives& on, const Array& array, int type);
absl::StatusOr<Array> Gather(Primitives& on, const Array& array, const Array& indices);
absl::StatusOr<Array> Scatter(Primitives& on, const Array& target, const Array& indices,
                              const Array& values);

// The first index of the least or greatest element as the key, and that element as the value.
absl::StatusOr<Pairs> FindExtreme(Primitives& on, const Array& array, int fold);

absl::StatusOr<Pairs> Sort(Primitives& on, const Pairs& pairs, bool is_descending);
absl::StatusOr<Array> Argsort(Primitives& on, const Array& keys, bool is_descending);
absl::StatusOr<Array> Bound(Primitives& on, const Array& sorted, const Array& values,
                            bool is_upper);

// A u32 flag for each element that starts a run of equal ones, or that ends one.
absl::StatusOr<Array> Edges(Primitives& on, const Array& keys, bool of_ends);
absl::StatusOr<Array> Unique(Primitives& on, const Array& array);
absl::StatusOr<Array> Histogram(Primitives& on, const Array& array, uint64_t bins, double low,
                                double high);

// Worked out once for each array. A double that is not finite reads as #NUM!.
absl::StatusOr<ArrayAsCells> AsCells(Primitives& on, const Array& array);
// Doubles with 0 and 1 for logicals, or with `as_truths` a u32 flag for each cell that is true.
absl::StatusOr<Array> FromCells(Primitives& on, const formula::Column& column, bool as_truths);

absl::Status CheckSameLength(const Array& a, const Array& b);

}  // namespace quern::arrays
