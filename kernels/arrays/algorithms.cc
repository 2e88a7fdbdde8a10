#include "kernels/arrays/algorithms.h"

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "base/errors.h"
#include "kernels/arrays/cpu/cpu_primitives.h"
#include "kernels/arrays/gpu/cub_primitives.h"
#include "kernels/arrays/gpu/gpu_primitives.h"

namespace quern::arrays {
namespace {

// The pass's output, or an error that shows the first element of `subject` that it flagged.
absl::StatusOr<Array> RunChecked(Primitives& on, const PassOrder& order, const Array& subject,
                                 std::string_view problem) {
  ASSIGN_OR_RETURN(PassResult result, on.Run(order));
  if (!result.first_flagged) return std::move(result.out);
  ASSIGN_OR_RETURN(const u64 bits, subject.At(*result.first_flagged));
  return InvalidInput("array", absl::StrCat("element ", *result.first_flagged, " is ",
                                            FormatElement(subject.type, bits), ", ", problem));
}

absl::StatusOr<Array> FollowIndices(Primitives& on, int kind, const Array& array,
                                    const Array& indices) {
  return RunChecked(on,
                    {kind, indices.length(), kind == PASS_CLAIM ? U32 : array.type, &array,
                     &indices, nullptr, array.length()},
                    indices, absl::StrCat("which is no index into ", array.length(), " elements"));
}

u64 FlipFor(int type, bool is_descending) { return is_descending ? all_bits(type) : 0; }

// Keys whose bits are in the wanted order. It flags elements that cannot be had back from them.
absl::StatusOr<PassResult> Encode(Primitives& on, const Array& keys, bool is_descending) {
  if (!is_descending && (keys.type == U32 || keys.type == U64)) return PassResult{keys};
  return on.Run({PASS_ENCODE, keys.length(), is_wide(keys.type) ? U64 : U32, &keys, nullptr,
                 nullptr, FlipFor(keys.type, is_descending)});
}

absl::StatusOr<Array> OrderOf(Primitives& on, const Array& encoded) {
  ASSIGN_OR_RETURN(const Array indices,
                   RunPass(on, {.kind = PASS_IOTA, .count = encoded.length(), .q = 1}));
  ASSIGN_OR_RETURN(const Pairs sorted, on.Sort({encoded, indices}));
  return sorted.values.value_or(indices);
}

absl::StatusOr<std::optional<uint64_t>> FirstNotFinite(Primitives& on, const Array& array,
                                                       bool only_infinite) {
  if (!is_float(array.type)) return std::nullopt;
  ASSIGN_OR_RETURN(
      const PassResult result,
      on.Run({.kind = FLAG_NOT_FINITE, .count = array.length(), .a = &array, .p = only_infinite}));
  return result.first_flagged;
}

}  // namespace

std::unique_ptr<Primitives> MakePrimitives(Device& device) {
  Gpu* gpu = device.AsGpu();
  if (gpu == nullptr) return MakeCpuPrimitives(*device.AsCpu());
  if (gpu->info().runs_nvcc_code) return MakeCubPrimitives(*gpu);
  return std::make_unique<GpuPrimitives>(*gpu);
}

absl::StatusOr<Array> RunPass(Primitives& on, const PassOrder& order) {
  ASSIGN_OR_RETURN(PassResult result, on.Run(order));
  return std::move(result.out);
}

absl::StatusOr<Array> Index(Primitives& on, uint64_t value) {
  return RunPass(on, {.kind = PASS_IOTA, .count = 1, .out_type = I64, .p = value});
}

absl::StatusOr<Array> Slice(Primitives& on, const Array& array, uint64_t start, uint64_t end,
                            uint64_t stride) {
  if (start > end || end > array.length()) {
    return InvalidInput("array", absl::StrCat("[", start, ", ", end, ") is not within its ",
                                              array.length(), " elements"));
  }
  return RunPass(on, {PASS_SLICE, DivideRoundingUp(end - start, stride), array.type, &array,
                      nullptr, nullptr, start, stride});
}

absl::StatusOr<Array> Convert(Primitives& on, const Array& array, int type) {
  if (type == array.type) return array;
  return RunChecked(on, {PASS_CONVERT, array.length(), type, &array}, array,
                    absl::StrCat("which does not fit in ", kTypeNames[type]));
}

absl::StatusOr<Array> Gather(Primitives& on, const Array& array, const Array& indices) {
  return FollowIndices(on, PASS_GATHER, array, indices);
}

// Indices first compete for their places, so that the last of equal ones wins on every device.
absl::StatusOr<Array> Scatter(Primitives& on, const Array& target, const Array& indices,
                              const Array& values) {
  RETURN_IF_ERROR(CheckSameLength(indices, values));
  ASSIGN_OR_RETURN(const Array claims, FollowIndices(on, PASS_CLAIM, target, indices));
  return RunPass(on, {PASS_PICK, target.length(), target.type, &target, &claims, &values});
}

absl::StatusOr<Pairs> FindExtreme(Primitives& on, const Array& array, int fold) {
  ASSIGN_OR_RETURN(const Array extreme, on.Reduce(array, fold, nullptr));
  ASSIGN_OR_RETURN(const PassResult found,
                   on.Run({FLAG_EQUAL, array.length(), U32, &array, &extreme}));
  ASSIGN_OR_RETURN(const Array index, RunPass(on, {.kind = PASS_IOTA,
                                                   .count = found.first_flagged.has_value(),
                                                   .out_type = I64,
                                                   .p = found.first_flagged.value_or(0)}));
  ASSIGN_OR_RETURN(const Array value, Gather(on, array, index));
  return Pairs{index, value};
}

absl::StatusOr<Pairs> Sort(Primitives& on, const Pairs& pairs, bool is_descending) {
  const Array& keys = pairs.keys;
  if (pairs.values) RETURN_IF_ERROR(CheckSameLength(keys, *pairs.values));
  ASSIGN_OR_RETURN(const PassResult encoded, Encode(on, keys, is_descending));
  Pairs sorted;
  if (encoded.first_flagged) {  // -0.0 and unusual NaNs must keep their bits, and their order.
    ASSIGN_OR_RETURN(const Array order, OrderOf(on, encoded.out));
    ASSIGN_OR_RETURN(sorted.keys, Gather(on, keys, order));
    if (pairs.values) {
      ASSIGN_OR_RETURN(sorted.values, Gather(on, *pairs.values, order));
    }
  } else {
    ASSIGN_OR_RETURN(sorted, on.Sort({encoded.out, pairs.values}));
    if (encoded.out.data != keys.data) {
      ASSIGN_OR_RETURN(sorted.keys,
                       RunPass(on, {PASS_DECODE, keys.length(), keys.type, &sorted.keys, nullptr,
                                    nullptr, FlipFor(keys.type, is_descending)}));
    }
  }
  if (!is_descending) sorted.keys.findings->is_sorted = true;
  return sorted;
}

absl::StatusOr<Array> Argsort(Primitives& on, const Array& keys, bool is_descending) {
  ASSIGN_OR_RETURN(const PassResult encoded, Encode(on, keys, is_descending));
  ASSIGN_OR_RETURN(const Array order, OrderOf(on, encoded.out));
  return Convert(on, order, I64);
}

absl::StatusOr<Array> Bound(Primitives& on, const Array& sorted, const Array& values,
                            bool is_upper) {
  if (!sorted.findings->is_sorted) {
    RETURN_IF_ERROR(RunChecked(on, {FLAG_DESCENT, sorted.length(), U32, &sorted}, sorted,
                               "which is below the one before; the array must be sorted")
                        .status());
    sorted.findings->is_sorted = true;
  }
  return RunPass(
      on, {PASS_BOUND, values.length(), I64, &sorted, &values, nullptr, sorted.length(), is_upper});
}

absl::StatusOr<Array> Edges(Primitives& on, const Array& keys, bool of_ends) {
  return RunPass(on,
                 {PASS_EDGES, keys.length(), U32, &keys, nullptr, nullptr, keys.length(), of_ends});
}

absl::StatusOr<Array> Unique(Primitives& on, const Array& array) {
  ASSIGN_OR_RETURN(const Array starts, Edges(on, array, /*of_ends=*/false));
  return on.Select(array, starts);
}

absl::StatusOr<Array> Histogram(Primitives& on, const Array& array, uint64_t bins, double low,
                                double high) {
  ASSIGN_OR_RETURN(const Array places, RunPass(on, {PASS_BIN, array.length(), U32, &array, nullptr,
                                                    nullptr, bins, bits_of(low), bits_of(high)}));
  ASSIGN_OR_RETURN(const Array counts, on.Count(places, bins));
  return Convert(on, counts, I64);
}

absl::StatusOr<ArrayAsCells> AsCells(Primitives& on, const Array& array) {
  if (array.cells) return ArrayAsCells{{array.data, array.cells->content, array.cells->texts}};
  const absl::MutexLock lock(array.findings->mutex);
  std::optional<ArrayAsCells>& known = array.findings->as_cells;
  if (known) return *known;

  ArrayAsCells cells{{array.data, formula::Content::kNumbers}};
  ASSIGN_OR_RETURN(const std::optional<uint64_t> not_finite, FirstNotFinite(on, array, false));
  if (not_finite) {
    cells.column.content = formula::Content::kAnyButText;
    ASSIGN_OR_RETURN(cells.first_infinity, FirstNotFinite(on, array, true));
  }
  if (not_finite || array.type != F64) {
    ASSIGN_OR_RETURN(const Array doubles,
                     RunChecked(on, {PASS_TO_CELLS, array.length(), F64, &array}, array,
                                "which no double equals; convert the array to f64 to round it"));
    cells.column.cells = doubles.data;
    return cells;  // Keeping the copy would hold memory that nobody asked for.
  }
  return *(known = cells);
}

absl::StatusOr<Array> FromCells(Primitives& on, const formula::Column& column, bool as_truths) {
  const Array cells{F64, column.cells};
  ASSIGN_OR_RETURN(PassResult result,
                   on.Run({PASS_FROM_CELLS, cells.length(), as_truths ? U32 : F64, &cells, nullptr,
                           nullptr, as_truths}));
  if (result.first_flagged) {
    return InvalidInput("formula",
                        absl::StrCat("it gives text for element ", *result.first_flagged));
  }
  if (!as_truths) result.out.cells = {std::min(column.content, formula::Content::kAnyButText)};
  return std::move(result.out);
}

absl::Status CheckSameLength(const Array& a, const Array& b) {
  if (a.length() == b.length()) return absl::OkStatus();
  return InvalidInput("array",
                      absl::StrCat("one has ", a.length(), " elements and another ", b.length()));
}

}  // namespace quern::arrays
