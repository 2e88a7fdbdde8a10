#include "kernels/arrays/operations.h"

#include <algorithm>
#include <cmath>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "kernels/arrays/algorithms.h"
#include "kernels/arrays/checked_folds.h"

namespace quern::arrays {
namespace {

using Results = absl::StatusOr<std::vector<Array>>;
using Types = std::span<const int>;

Results One(absl::StatusOr<Array> array) {
  RETURN_IF_ERROR(array.status());
  return std::vector{*std::move(array)};
}

Results Both(absl::StatusOr<Pairs> pairs) {
  RETURN_IF_ERROR(pairs.status());
  std::vector<Array> arrays = {pairs->keys};
  if (pairs->values) arrays.push_back(*pairs->values);
  return arrays;
}

u64 NumberOr(const Step& step, size_t index, u64 otherwise) {
  return index < step.numbers.size() ? step.numbers[index] : otherwise;
}

Results Sequence(const Invocation& call, u64 start, u64 difference) {
  return One(RunMap(call.primitives, {.kind = MAP_IOTA,
                                      .count = call.step.numbers[0],
                                      .out_type = call.step.type,
                                      .p = start,
                                      .q = difference}));
}

Results Fill(const Invocation& call) { return Sequence(call, call.step.numbers[1], 0); }

Results Iota(const Invocation& call) {
  const Step& step = call.step;
  return Sequence(call, NumberOr(step, 1, 0),
                  NumberOr(step, 2, is_float(step.type) ? bits_of(1) : 1));
}

absl::Status CheckIota(const Step& step) {
  const int type = step.type;
  if (is_float(type) || step.wraps || step.numbers[0] == 0) return absl::OkStatus();
  const u64 start = NumberOr(step, 1, 0);
  const absl::int128 last =
      (is_signed(type) ? absl::int128{static_cast<i64>(start)} : absl::int128{start}) +
      absl::int128{step.numbers[0] - 1} * static_cast<i64>(NumberOr(step, 2, 1));
  const absl::int128 greatest = identity(FOLD_MIN, type);
  if (last <= greatest && last >= (is_signed(type) ? -greatest - 1 : 0)) return absl::OkStatus();
  return Overflow(absl::StrCat("the last element, ", last, ","), type);
}

Results Random(const Invocation& call) {
  const Step& step = call.step;
  MapArgs args{.kind = MAP_RANDOM, .count = step.numbers[0], .out_type = step.type};
  args.p = step.numbers[1];
  args.q = NumberOr(step, 2, 0);
  args.r = is_float(step.type)
               ? bits_of(double_of(NumberOr(step, 3, bits_of(1))) - double_of(args.q))
               : NumberOr(step, 3, all_bits(step.type)) - args.q;
  return One(RunMap(call.primitives, args));
}

absl::Status CheckRandom(const Step& step) {
  if (step.numbers.size() < 4) return absl::OkStatus();
  const int type = is_float(step.type) ? F64 : is_signed(step.type) ? I64 : U64;
  const u64 low = step.numbers[2], high = step.numbers[3];
  if (key_of(type, low) <= key_of(type, high) &&
      (type != F64 || std::isfinite(double_of(high) - double_of(low)))) {
    return absl::OkStatus();
  }
  return InvalidInput("step", "low must not be above high, and their difference must be finite");
}

Results SliceOf(const Invocation& call) {
  const Step& step = call.step;
  return One(Slice(call.primitives, call.in[0], step.numbers[0],
                   NumberOr(step, 1, call.in[0].length()), NumberOr(step, 2, 1)));
}

absl::Status CheckSlice(const Step& step) {
  return NumberOr(step, 2, 1) > 0 ? absl::OkStatus()
                                  : InvalidInput("step", "the stride must not be 0");
}

FoldOptions FoldOptionsOf(const Step& step) { return {step.fold, step.wraps}; }

Results ReduceOf(const Invocation& call) {
  return One(Reduce(call.primitives, call.in[0], FoldOptionsOf(call.step)));
}

Results InnerProductOf(const Invocation& call) {
  return One(InnerProduct(call.primitives, call.in[0], call.in[1], call.step.wraps));
}

Results CountIf(const Invocation& call) {
  ASSIGN_OR_RETURN(const Array count, call.primitives.Reduce(call.in[0], FOLD_SUM, nullptr));
  return One(Convert(call.primitives, count, I64));
}

Results Partition(const Invocation& call) {
  ASSIGN_OR_RETURN(const Primitives::Partitioned result,
                   call.primitives.Partition(call.in[0], call.in[1], /*keeps_others=*/true));
  ASSIGN_OR_RETURN(const Array count, IndexArray(call.primitives, result.selected));
  return std::vector{result.array, count};
}

Results HistogramOf(const Invocation& call) {
  const std::vector<u64>& numbers = call.step.numbers;
  return One(Histogram(call.primitives, call.in[0], numbers[0], double_of(numbers[1]),
                       double_of(numbers[2])));
}

absl::Status CheckHistogram(const Step& step) {
  const double span = (double_of(step.numbers[2]) - double_of(step.numbers[1])) * step.numbers[0];
  if (span > 0 && std::isfinite(span)) return absl::OkStatus();
  return InvalidInput("step", "it needs at least one bin, and finite edges with low below high");
}

template <int Fold>
Results Extreme(const Invocation& call) {
  return Both(FindExtreme(call.primitives, call.in[0], Fold));
}

template <bool IsExclusive>
Results ScanOf(const Invocation& call) {
  return One(Scan(call.primitives, call.in[0], FoldOptionsOf(call.step), IsExclusive));
}

template <bool IsUpper>
Results BinarySearchOf(const Invocation& call) {
  return One(BinarySearch(call.primitives, call.in[0], call.in[1], IsUpper));
}

Results SortOf(const Invocation& call) {
  Pairs pairs{call.in[0]};
  if (call.in.size() > 1) pairs.values = call.in[1];
  return Both(Sort(call.primitives, pairs, call.step.is_descending));
}

absl::Status PrepareScan(Primitives& primitives, const Step& step, Types types) {
  return primitives.PrepareFolds(step.fold, types[0], /*by_segments=*/false);
}

absl::Status PrepareReduce(Primitives& primitives, const Step& step, Types types) {
  return PrepareReduction(primitives, FoldOptionsOf(step), types[0], /*by_segments=*/false);
}

template <int Fold>
absl::Status PrepareExtreme(Primitives& primitives, const Step& /*step*/, Types types) {
  return primitives.PrepareFolds(Fold, types[0], /*by_segments=*/false);
}

absl::Status PrepareFlagSum(Primitives& primitives, const Step& /*step*/, Types /*types*/) {
  return primitives.PrepareFolds(FOLD_SUM, U32, /*by_segments=*/false);
}

absl::Status PrepareReduceByKey(Primitives& primitives, const Step& step, Types types) {
  RETURN_IF_ERROR(PrepareFlagSum(primitives, step, types));
  return PrepareReduction(primitives, FoldOptionsOf(step), types[1], /*by_segments=*/true);
}

absl::Status PrepareArgsort(Primitives& primitives, const Step& /*step*/, Types types) {
  return primitives.PrepareSort(types[0], U32);
}

absl::Status PrepareSort(Primitives& primitives, const Step& step, Types types) {
  if (is_float(types[0])) RETURN_IF_ERROR(PrepareArgsort(primitives, step, types));
  return primitives.PrepareSort(types[0],
                                types.size() > 1 ? std::optional(types[1]) : std::nullopt);
}

std::vector<Operation> MakeOperations() {
  using enum Parameter;
  using S = ShapeSource;
  constexpr ResultSpec kNew{S::kArgument, S::kArgument}, kOneValue{S::kFirst, S::kIndex},
      kOneIndex{S::kIndex, S::kIndex}, kComputed{S::kFirst, S::kFirst},
      kMoved{S::kFirst, S::kFirst, true}, kMovedValues{S::kSecond, S::kFirst, true},
      kPlaces{S::kIndex, S::kSecond};
  // clang-format off
  return {
      {"fill(type, length, value)", {kType, kCount, kElement}, 3, {kNew}, Fill},
      {"iota(type, length[, start[, step]][, wrap])", {kType, kCount, kElement, kDifference}, 2,
       {kNew}, Iota, nullptr, CheckIota},
      {"random(type, length, seed[, low, high])", {kType, kCount, kSeed, kElement, kElement}, 3,
       {kNew}, Random, nullptr, CheckRandom, 2},
      {"slice(x, start[, end[, stride]])", {kArray, kCount, kCount, kCount}, 2, {kMoved},
       SliceOf, nullptr, CheckSlice},
      {"convert(x, type)", {kArray, kType}, 2, {{S::kArgument, S::kFirst}},
       [](const Invocation& call) {
         return One(Convert(call.primitives, call.in[0], call.step.type));
       }},
      {"transform(formula)", {kFormula}, 1, {{S::kFormula, S::kFormula}},
       [](const Invocation& call) { return One(call.in[0]); }},

      {"reduce(x[, fold][, wrap])", {kArray, kFold}, 1, {kOneValue}, ReduceOf, PrepareReduce},
      {"inner_product(x, y[, wrap])", {kArray, kLikeFirst}, 2, {kOneValue},
       InnerProductOf, PrepareReduce},
      {"min_element(x)", {kArray}, 1, {kOneIndex, kOneValue},
       Extreme<FOLD_MIN>, PrepareExtreme<FOLD_MIN>},
      {"max_element(x)", {kArray}, 1, {kOneIndex, kOneValue},
       Extreme<FOLD_MAX>, PrepareExtreme<FOLD_MAX>},
      {"count_if(condition)", {kFormula}, 1, {kOneIndex}, CountIf, PrepareFlagSum},
      {"inclusive_scan(x[, fold][, wrap])", {kArray, kFold}, 1, {kComputed},
       ScanOf<false>, PrepareScan},
      {"exclusive_scan(x[, fold][, wrap])", {kArray, kFold}, 1, {kComputed},
       ScanOf<true>, PrepareScan},
      {"histogram(x, bins, low, high)", {kArray, kCount, kReal, kReal}, 4,
       {{S::kIndex, S::kArgument}}, HistogramOf, nullptr, CheckHistogram},

      {"sort(x[, order])", {kArray, kOrder}, 1, {kMoved}, SortOf, PrepareSort},
      {"sort_by_key(keys, values[, order])", {kArray, kArray, kOrder}, 2, {kMoved, kMovedValues},
       SortOf, PrepareSort},
      {"argsort(x[, order])", {kArray, kOrder}, 1, {{S::kIndex, S::kFirst}},
       [](const Invocation& call) {
         return One(Argsort(call.primitives, call.in[0], call.step.is_descending));
       },
       PrepareArgsort},
      {"lower_bound(sorted, values)", {kArray, kLikeFirst}, 2, {kPlaces}, BinarySearchOf<false>},
      {"upper_bound(sorted, values)", {kArray, kLikeFirst}, 2, {kPlaces}, BinarySearchOf<true>},

      {"copy_if(x, condition)", {kArray, kFormula}, 2, {kMoved},
       [](const Invocation& call) {
         return One(call.primitives.Select(call.in[0], call.in[1]));
       }, PrepareFlagSum},
      {"partition(x, condition)", {kArray, kFormula}, 2, {kMoved, kOneIndex}, Partition,
       PrepareFlagSum},
      {"unique(x)", {kArray}, 1, {kMoved},
       [](const Invocation& call) {
         return One(Unique(call.primitives, call.in[0]));
       }, PrepareFlagSum},
      {"reduce_by_key(keys, values[, fold][, wrap])", {kArray, kArray, kFold}, 2,
       {kMoved, {S::kSecond, S::kFirst}},
       [](const Invocation& call) {
         return Both(ReduceByKey(call.primitives, call.in[0], call.in[1],
                                 FoldOptionsOf(call.step)));
       },
       PrepareReduceByKey},
      {"gather(x, indices)", {kArray, kIndices}, 2, {{S::kFirst, S::kSecond, true}},
       [](const Invocation& call) { return One(Gather(call.primitives, call.in[0], call.in[1])); }},
      {"scatter(x, indices, values)", {kArray, kIndices, kLikeFirst}, 3, {kComputed},
       [](const Invocation& call) {
         return One(Scatter(call.primitives, call.in[0], call.in[1], call.in[2]));
       }},
  };
  // clang-format on
}

}  // namespace

double Operation::scratch_bytes() const {
  if (parameters.back() == Parameter::kOrder)
    return 32;  // Encoded keys, indices and a second copy.
  if (parameters.back() == Parameter::kFormula || name() == "reduce_by_key") return 16;
  return name() == "unique" || name() == "histogram" || name() == "scatter" ? 8 : 0;
}

double Operation::check_bytes(const Step& step, int type, double elements) const {
  if (!may_wrap() || !FoldOptionsOf(step).IsChecked(type) || name().ends_with("scan")) return 0;
  if (name() == "reduce_by_key") return 24 * elements;  // Estimates, their scan and their totals.
  return 8 * (step.fold == FOLD_SUM ? elements / kLimbGroup : elements);
}

std::span<const Operation> AllOperations() {
  static const std::vector<Operation> operations = MakeOperations();
  return operations;
}

const Operation* FindOperation(std::string_view name) {
  const auto found = std::ranges::find(AllOperations(), name, &Operation::name);
  return found == AllOperations().end() ? nullptr : &*found;
}

std::string OperationNames() {
  return absl::StrJoin(AllOperations(), ", ", [](std::string* out, const Operation& operation) {
    *out += operation.name();
  });
}

}  // namespace quern::arrays
