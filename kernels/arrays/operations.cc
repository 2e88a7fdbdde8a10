#include "kernels/arrays/operations.h"

#include <algorithm>
#include <cmath>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "kernels/arrays/algorithms.h"
#include "kernels/arrays/folds.h"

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

Results Count(const Call& call, u64 start, u64 difference) {
  return One(RunPass(call.on, {.kind = PASS_IOTA,
                               .count = call.step.numbers[0],
                               .out_type = call.step.type,
                               .p = start,
                               .q = difference}));
}

Results Fill(const Call& call) { return Count(call, call.step.numbers[1], 0); }

Results Iota(const Call& call) {
  const Step& step = call.step;
  return Count(call, NumberOr(step, 1, 0), NumberOr(step, 2, is_float(step.type) ? bits_of(1) : 1));
}

absl::Status CheckIota(const Step& step) {
  const int type = step.type;
  if (is_float(type) || step.wraps || step.numbers[0] == 0) return absl::OkStatus();
  const u64 start = NumberOr(step, 1, 0);
  const absl::int128 last =
      (is_signed(type) ? absl::int128{static_cast<i64>(start)} : absl::int128{start}) +
      absl::int128{step.numbers[0] - 1} * static_cast<i64>(NumberOr(step, 2, 1));
  const absl::int128 greatest = identity(FOLD_LEAST, type);
  if (last <= greatest && last >= (is_signed(type) ? -greatest - 1 : 0)) return absl::OkStatus();
  return Overflow(absl::StrCat("the last element, ", last, ","), type);
}

Results Random(const Call& call) {
  const Step& step = call.step;
  PassOrder order{.kind = PASS_RANDOM, .count = step.numbers[0], .out_type = step.type};
  order.p = step.numbers[1];
  order.q = NumberOr(step, 2, 0);
  order.r = is_float(step.type)
                ? bits_of(double_of(NumberOr(step, 3, bits_of(1))) - double_of(order.q))
                : NumberOr(step, 3, all_bits(step.type)) - order.q;
  return One(RunPass(call.on, order));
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

Results SliceOf(const Call& call) {
  const Step& step = call.step;
  return One(Slice(call.on, call.in[0], step.numbers[0], NumberOr(step, 1, call.in[0].length()),
                   NumberOr(step, 2, 1)));
}

absl::Status CheckSlice(const Step& step) {
  return NumberOr(step, 2, 1) > 0 ? absl::OkStatus()
                                  : InvalidInput("step", "the stride must not be 0");
}

Folding FoldingOf(const Step& step) { return {step.fold, step.wraps}; }

Results ReduceOf(const Call& call) {
  return One(Reduce(call.on, call.in[0], FoldingOf(call.step)));
}

Results InnerProductOf(const Call& call) {
  return One(InnerProduct(call.on, call.in[0], call.in[1], call.step.wraps));
}

Results CountIf(const Call& call) {
  ASSIGN_OR_RETURN(const Array count, call.on.Reduce(call.in[0], FOLD_ADD, nullptr));
  return One(Convert(call.on, count, I64));
}

Results Partition(const Call& call) {
  ASSIGN_OR_RETURN(const Primitives::Partitioned result,
                   call.on.Partition(call.in[0], call.in[1], /*keeps_others=*/true));
  ASSIGN_OR_RETURN(const Array count, Index(call.on, result.selected));
  return std::vector{result.array, count};
}

Results HistogramOf(const Call& call) {
  const std::vector<u64>& numbers = call.step.numbers;
  return One(
      Histogram(call.on, call.in[0], numbers[0], double_of(numbers[1]), double_of(numbers[2])));
}

absl::Status CheckHistogram(const Step& step) {
  const double span = (double_of(step.numbers[2]) - double_of(step.numbers[1])) * step.numbers[0];
  if (span > 0 && std::isfinite(span)) return absl::OkStatus();
  return InvalidInput("step", "it needs at least one bin, and finite edges with low below high");
}

template <int Fold>
Results Extreme(const Call& call) {
  return Both(FindExtreme(call.on, call.in[0], Fold));
}

template <bool IsExclusive>
Results ScanOf(const Call& call) {
  return One(Scan(call.on, call.in[0], FoldingOf(call.step), IsExclusive));
}

template <bool IsUpper>
Results BoundOf(const Call& call) {
  return One(Bound(call.on, call.in[0], call.in[1], IsUpper));
}

Results SortOf(const Call& call) {
  Pairs pairs{call.in[0]};
  if (call.in.size() > 1) pairs.values = call.in[1];
  return Both(Sort(call.on, pairs, call.step.is_descending));
}

absl::Status ForScanning(Primitives& on, const Step& step, Types types) {
  return on.PrepareFolds(step.fold, types[0], /*by_segments=*/false);
}

absl::Status ForReducing(Primitives& on, const Step& step, Types types) {
  return PrepareTotals(on, FoldingOf(step), types[0], /*by_segments=*/false);
}

template <int Fold>
absl::Status ForExtreme(Primitives& on, const Step& /*step*/, Types types) {
  return on.PrepareFolds(Fold, types[0], /*by_segments=*/false);
}

absl::Status ForFlags(Primitives& on, const Step& /*step*/, Types /*types*/) {
  return on.PrepareFolds(FOLD_ADD, U32, /*by_segments=*/false);
}

absl::Status ForSegments(Primitives& on, const Step& step, Types types) {
  RETURN_IF_ERROR(ForFlags(on, step, types));
  return PrepareTotals(on, FoldingOf(step), types[1], /*by_segments=*/true);
}

absl::Status ForOrdering(Primitives& on, const Step& /*step*/, Types types) {
  return on.PrepareSort(types[0], U32);
}

absl::Status ForSorting(Primitives& on, const Step& step, Types types) {
  if (is_float(types[0])) RETURN_IF_ERROR(ForOrdering(on, step, types));
  return on.PrepareSort(types[0], types.size() > 1 ? std::optional(types[1]) : std::nullopt);
}

std::vector<Operation> MakeOperations() {
  using enum Parameter;
  using S = Source;
  constexpr Result kNew{S::kArgument, S::kArgument}, kOneValue{S::kFirst, S::kIndex},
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
       [](const Call& call) { return One(Convert(call.on, call.in[0], call.step.type)); }},
      {"transform(formula)", {kFormula}, 1, {{S::kFormula, S::kFormula}},
       [](const Call& call) { return One(call.in[0]); }},

      {"reduce(x[, fold][, wrap])", {kArray, kFold}, 1, {kOneValue}, ReduceOf, ForReducing},
      {"inner_product(x, y[, wrap])", {kArray, kLikeFirst}, 2, {kOneValue},
       InnerProductOf, ForReducing},
      {"min_element(x)", {kArray}, 1, {kOneIndex, kOneValue},
       Extreme<FOLD_LEAST>, ForExtreme<FOLD_LEAST>},
      {"max_element(x)", {kArray}, 1, {kOneIndex, kOneValue},
       Extreme<FOLD_GREATEST>, ForExtreme<FOLD_GREATEST>},
      {"count_if(condition)", {kFormula}, 1, {kOneIndex}, CountIf, ForFlags},
      {"inclusive_scan(x[, fold][, wrap])", {kArray, kFold}, 1, {kComputed},
       ScanOf<false>, ForScanning},
      {"exclusive_scan(x[, fold][, wrap])", {kArray, kFold}, 1, {kComputed},
       ScanOf<true>, ForScanning},
      {"histogram(x, bins, low, high)", {kArray, kCount, kReal, kReal}, 4,
       {{S::kIndex, S::kArgument}}, HistogramOf, nullptr, CheckHistogram},

      {"sort(x[, order])", {kArray, kOrder}, 1, {kMoved}, SortOf, ForSorting},
      {"sort_by_key(keys, values[, order])", {kArray, kArray, kOrder}, 2, {kMoved, kMovedValues},
       SortOf, ForSorting},
      {"argsort(x[, order])", {kArray, kOrder}, 1, {{S::kIndex, S::kFirst}},
       [](const Call& call) { return One(Argsort(call.on, call.in[0], call.step.is_descending)); },
       ForOrdering},
      {"lower_bound(sorted, values)", {kArray, kLikeFirst}, 2, {kPlaces}, BoundOf<false>},
      {"upper_bound(sorted, values)", {kArray, kLikeFirst}, 2, {kPlaces}, BoundOf<true>},

      {"copy_if(x, condition)", {kArray, kFormula}, 2, {kMoved},
       [](const Call& call) { return One(call.on.Select(call.in[0], call.in[1])); }, ForFlags},
      {"partition(x, condition)", {kArray, kFormula}, 2, {kMoved, kOneIndex}, Partition, ForFlags},
      {"unique(x)", {kArray}, 1, {kMoved},
       [](const Call& call) { return One(Unique(call.on, call.in[0])); }, ForFlags},
      {"reduce_by_key(keys, values[, fold][, wrap])", {kArray, kArray, kFold}, 2,
       {kMoved, {S::kSecond, S::kFirst}},
       [](const Call& call) {
         return Both(ReduceByKey(call.on, call.in[0], call.in[1], FoldingOf(call.step)));
       },
       ForSegments},
      {"gather(x, indices)", {kArray, kIndices}, 2, {{S::kFirst, S::kSecond, true}},
       [](const Call& call) { return One(Gather(call.on, call.in[0], call.in[1])); }},
      {"scatter(x, indices, values)", {kArray, kIndices, kLikeFirst}, 3, {kComputed},
       [](const Call& call) { return One(Scatter(call.on, call.in[0], call.in[1], call.in[2])); }},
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
  if (!may_wrap() || !FoldingOf(step).IsChecked(type) || name().ends_with("scan")) return 0;
  if (name() == "reduce_by_key") return 24 * elements;  // Estimates, their scan and their totals.
  return 8 * (step.fold == FOLD_ADD ? elements / kLimbGroup : elements);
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
