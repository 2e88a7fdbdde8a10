#include "kernels/arrays/algorithms.h"

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "base/errors.h"
#include "kernels/arrays/cpu/cpu_primitives.h"
#include "kernels/arrays/gpu/cub_primitives.h"
#include "kernels/arrays/gpu/gpu_primitives.h"

namespace quern::arrays {
namespace {

// The map's output, or an error that quotes the first element of `subject` that it flagged.
absl::StatusOr<Array> RunChecked(Primitives& primitives, const MapArgs& args, const Array& subject,
                                 std::string_view problem) {
  ASSIGN_OR_RETURN(MapResult result, primitives.Run(args));
  if (!result.first_flagged) return std::move(result.out);
  ASSIGN_OR_RETURN(const u64 bits, subject.At(*result.first_flagged));
  return InvalidInput("array", absl::StrCat("element ", *result.first_flagged, " is ",
                                            FormatElement(subject.type, bits), ", ", problem));
}

absl::StatusOr<Array> RunIndexedMap(Primitives& primitives, int kind, const Array& array,
                                    const Array& indices) {
  return RunChecked(primitives,
                    {kind, indices.length(), kind == MAP_LAST_WRITER ? U32 : array.type, &array,
                     &indices, nullptr, array.length()},
                    indices, absl::StrCat("which is no index into ", array.length(), " elements"));
}

u64 FlipFor(int type, bool is_descending) { return is_descending ? all_bits(type) : 0; }

// Radix-sort keys in the wanted order. Flags elements that cannot be decoded from them exactly.
absl::StatusOr<MapResult> Encode(Primitives& primitives, const Array& keys, bool is_descending) {
  if (!is_descending && (keys.type == U32 || keys.type == U64)) return MapResult{keys};
  return primitives.Run({MAP_ENCODE, keys.length(), is_wide(keys.type) ? U64 : U32, &keys, nullptr,
                         nullptr, FlipFor(keys.type, is_descending)});
}

absl::StatusOr<Array> SortedIndices(Primitives& primitives, const Array& encoded) {
  ASSIGN_OR_RETURN(const Array indices,
                   RunMap(primitives, {.kind = MAP_IOTA, .count = encoded.length(), .q = 1}));
  ASSIGN_OR_RETURN(const Pairs sorted, primitives.Sort({encoded, indices}));
  return sorted.values.value_or(indices);
}

absl::StatusOr<std::optional<uint64_t>> FirstNotFinite(Primitives& primitives, const Array& array,
                                                       bool only_infinite) {
  if (!is_float(array.type)) return std::nullopt;
  ASSIGN_OR_RETURN(
      const MapResult result,
      primitives.Run(
          {.kind = FLAG_NOT_FINITE, .count = array.length(), .a = &array, .p = only_infinite}));
  return result.first_flagged;
}

}  // namespace

std::unique_ptr<Primitives> MakePrimitives(Device& device) {
  Gpu* gpu = device.AsGpu();
  if (gpu == nullptr) return MakeCpuPrimitives(*device.AsCpu());
  if (gpu->info().runs_nvcc_code) return MakeCubPrimitives(*gpu);
  return std::make_unique<GpuPrimitives>(*gpu);
}

absl::StatusOr<Array> RunMap(Primitives& primitives, const MapArgs& args) {
  ASSIGN_OR_RETURN(MapResult result, primitives.Run(args));
  return std::move(result.out);
}

absl::StatusOr<Array> IndexArray(Primitives& primitives, uint64_t value) {
  return RunMap(primitives, {.kind = MAP_IOTA, .count = 1, .out_type = I64, .p = value});
}

absl::StatusOr<Array> Slice(Primitives& primitives, const Array& array, uint64_t start,
                            uint64_t end, uint64_t stride) {
  if (start > end || end > array.length()) {
    return InvalidInput("array", absl::StrCat("[", start, ", ", end, ") is not within its ",
                                              array.length(), " elements"));
  }
  return RunMap(primitives, {MAP_SLICE, DivideRoundingUp(end - start, stride), array.type, &array,
                             nullptr, nullptr, start, stride});
}

absl::StatusOr<Array> Convert(Primitives& primitives, const Array& array, int type) {
  if (type == array.type) return array;
  return RunChecked(primitives, {MAP_CONVERT, array.length(), type, &array}, array,
                    absl::StrCat("which does not fit in ", kTypeNames[type]));
}

absl::StatusOr<Array> Gather(Primitives& primitives, const Array& array, const Array& indices) {
  return RunIndexedMap(primitives, MAP_GATHER, array, indices);
}

// First finds the last writer of each place, so that the last of equal indices wins on every
// device.
absl::StatusOr<Array> Scatter(Primitives& primitives, const Array& target, const Array& indices,
                              const Array& values) {
  RETURN_IF_ERROR(CheckSameLength(indices, values));
  ASSIGN_OR_RETURN(const Array writers,
                   RunIndexedMap(primitives, MAP_LAST_WRITER, target, indices));
  return RunMap(primitives,
                {MAP_SCATTER, target.length(), target.type, &target, &writers, &values});
}

absl::StatusOr<Pairs> FindExtreme(Primitives& primitives, const Array& array, int fold) {
  ASSIGN_OR_RETURN(const Array extreme, primitives.Reduce(array, fold, nullptr));
  ASSIGN_OR_RETURN(const MapResult found,
                   primitives.Run({FLAG_EQUAL, array.length(), U32, &array, &extreme}));
  ASSIGN_OR_RETURN(const Array index, RunMap(primitives, {.kind = MAP_IOTA,
                                                          .count = found.first_flagged.has_value(),
                                                          .out_type = I64,
                                                          .p = found.first_flagged.value_or(0)}));
  ASSIGN_OR_RETURN(const Array value, Gather(primitives, array, index));
  return Pairs{index, value};
}

absl::StatusOr<Pairs> Sort(Primitives& primitives, const Pairs& pairs, bool is_descending) {
  const Array& keys = pairs.keys;
  if (pairs.values) RETURN_IF_ERROR(CheckSameLength(keys, *pairs.values));
  ASSIGN_OR_RETURN(const MapResult encoded, Encode(primitives, keys, is_descending));
  Pairs sorted;
  // Decoding would lose -0.0 and unusual NaNs, so sort indices and gather the original elements.
  if (encoded.first_flagged) {
    ASSIGN_OR_RETURN(const Array order, SortedIndices(primitives, encoded.out));
    ASSIGN_OR_RETURN(sorted.keys, Gather(primitives, keys, order));
    if (pairs.values) {
      ASSIGN_OR_RETURN(sorted.values, Gather(primitives, *pairs.values, order));
    }
  } else {
    ASSIGN_OR_RETURN(sorted, primitives.Sort({encoded.out, pairs.values}));
    if (encoded.out.data != keys.data) {
      ASSIGN_OR_RETURN(sorted.keys,
                       RunMap(primitives, {MAP_DECODE, keys.length(), keys.type, &sorted.keys,
                                           nullptr, nullptr, FlipFor(keys.type, is_descending)}));
    }
  }
  if (!is_descending) sorted.keys.facts->is_sorted = true;
  return sorted;
}

absl::StatusOr<Array> Argsort(Primitives& primitives, const Array& keys, bool is_descending) {
  ASSIGN_OR_RETURN(const MapResult encoded, Encode(primitives, keys, is_descending));
  ASSIGN_OR_RETURN(const Array order, SortedIndices(primitives, encoded.out));
  return Convert(primitives, order, I64);
}

absl::StatusOr<Array> BinarySearch(Primitives& primitives, const Array& sorted, const Array& values,
                                   bool is_upper) {
  if (!sorted.facts->is_sorted) {
    RETURN_IF_ERROR(RunChecked(primitives, {FLAG_UNSORTED, sorted.length(), U32, &sorted}, sorted,
                               "which is below the one before; the array must be sorted")
                        .status());
    sorted.facts->is_sorted = true;
  }
  return RunMap(primitives, {MAP_BINARY_SEARCH, values.length(), I64, &sorted, &values, nullptr,
                             sorted.length(), is_upper});
}

absl::StatusOr<Array> RunFlags(Primitives& primitives, const Array& keys, bool of_ends) {
  return RunMap(primitives, {MAP_RUN_FLAGS, keys.length(), U32, &keys, nullptr, nullptr,
                             keys.length(), of_ends});
}

absl::StatusOr<Array> Unique(Primitives& primitives, const Array& array) {
  ASSIGN_OR_RETURN(const Array starts, RunFlags(primitives, array, /*of_ends=*/false));
  return primitives.Select(array, starts);
}

absl::StatusOr<Array> Histogram(Primitives& primitives, const Array& array, uint64_t bins,
                                double low, double high) {
  ASSIGN_OR_RETURN(const Array places,
                   RunMap(primitives, {MAP_BIN, array.length(), U32, &array, nullptr, nullptr, bins,
                                       bits_of(low), bits_of(high)}));
  ASSIGN_OR_RETURN(const Array counts, primitives.Histogram(places, bins));
  return Convert(primitives, counts, I64);
}

absl::StatusOr<ArrayAsCells> AsCells(Primitives& primitives, const Array& array) {
  if (array.cells) return ArrayAsCells{{array.data, array.cells->content, array.cells->texts}};
  const std::scoped_lock lock(array.facts->mutex);
  std::optional<ArrayAsCells>& known = array.facts->as_cells;
  if (known) return *known;

  ArrayAsCells cells{{array.data, formula::Content::kNumbers}};
  ASSIGN_OR_RETURN(const std::optional<uint64_t> not_finite,
                   FirstNotFinite(primitives, array, false));
  if (not_finite) {
    cells.column.content = formula::Content::kAnyButText;
    ASSIGN_OR_RETURN(cells.first_infinity, FirstNotFinite(primitives, array, true));
  }
  if (not_finite || array.type != F64) {
    ASSIGN_OR_RETURN(const Array doubles,
                     RunChecked(primitives, {MAP_TO_CELLS, array.length(), F64, &array}, array,
                                "which no double equals; convert the array to f64 to round it"));
    cells.column.cells = doubles.data;
    return cells;  // Not cached, since the copy would hold memory that nobody asked for.
  }
  return *(known = cells);
}

absl::StatusOr<Array> FromCells(Primitives& primitives, const formula::Column& column,
                                bool as_flags) {
  const Array cells{F64, column.cells};
  ASSIGN_OR_RETURN(MapResult result,
                   primitives.Run({MAP_FROM_CELLS, cells.length(), as_flags ? U32 : F64, &cells,
                                   nullptr, nullptr, as_flags}));
  if (result.first_flagged) {
    return InvalidInput("formula",
                        absl::StrCat("it gives text for element ", *result.first_flagged));
  }
  if (!as_flags) result.out.cells = {std::min(column.content, formula::Content::kAnyButText)};
  return std::move(result.out);
}

absl::Status CheckSameLength(const Array& a, const Array& b) {
  if (a.length() == b.length()) return absl::OkStatus();
  return InvalidInput("array",
                      absl::StrCat("one has ", a.length(), " elements and another ", b.length()));
}

}  // namespace quern::arrays
