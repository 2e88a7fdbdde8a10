#include "kernels/arrays/checked_folds.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "base/big_integer.h"
#include "base/errors.h"
#include "kernels/arrays/algorithms.h"

namespace quern::arrays {
namespace {

using FirstFlagged = absl::StatusOr<std::optional<uint64_t>>;

FirstFlagged Find(Primitives& primitives, const MapArgs& args) {
  ASSIGN_OR_RETURN(const MapResult result, primitives.Run(args));
  return result.first_flagged;
}

std::string_view NameOf(int fold) { return fold == FOLD_SUM ? "sum" : "product"; }

// The sum of the elements, or of their products with `factors`.
absl::StatusOr<mpz_class> ExactSum(Primitives& primitives, const Array& array,
                                   const Array* factors) {
  const int kind = factors != nullptr ? MAP_PRODUCT_LIMBS : MAP_LIMBS;
  const u64 limbs = limb_count(array.type) * (factors != nullptr ? 2 : 1);
  const uint64_t groups = DivideRoundingUp(array.length(), kLimbGroup);
  mpz_class total = 0;
  for (u64 limb = 0; limb < limbs; ++limb) {
    ASSIGN_OR_RETURN(const Array sums,
                     RunMap(primitives, {kind, groups, I64, &array, factors, nullptr, limb,
                                         array.length(), kLimbGroup}));
    ASSIGN_OR_RETURN(const Array sum, primitives.Reduce(sums, FOLD_SUM, nullptr));
    RETURN_IF_ERROR(primitives.Finish());
    ASSIGN_OR_RETURN(const u64 bits, sum.At(0));
    total += mpz_class(static_cast<i64>(bits)) << (32 * limb);
  }
  return total;
}

absl::Status CheckSum(Primitives& primitives, const Array& array, const Array* factors) {
  if (array.length() == 0) return absl::OkStatus();
  const int type = array.type;
  const mpz_class greatest = identity(FOLD_MIN, type);
  // Usually no element is large enough for the sum to overflow. One pass shows that, whereas the
  // exact sum takes a pass for each limb.
  if (is_wide(type) || factors != nullptr) {
    mpz_class safe = greatest / array.length();
    if (factors != nullptr) safe = sqrt(safe);
    ASSIGN_OR_RETURN(const std::optional<uint64_t> large,
                     Find(primitives, {FLAG_LARGE, array.length(), U32, &array, factors, nullptr,
                                       safe.get_ui(), 0, factors != nullptr}));
    if (!large) return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const mpz_class sum, ExactSum(primitives, array, factors));
  if (sum <= greatest && (is_signed(type) ? sum + greatest >= -1 : sum >= 0)) {
    return absl::OkStatus();
  }
  return Overflow(absl::StrCat("the sum, ", sum.get_str(), ","), type);
}

// An array whose fold is the estimate that FLAG_WRAPPED needs.
absl::StatusOr<Array> EstimatesOf(Primitives& primitives, const Array& array, int fold) {
  if (fold == FOLD_PRODUCT) return Convert(primitives, array, F64);
  return RunMap(primitives, {MAP_LIMBS, array.length(), I64, &array, nullptr, nullptr,
                             limb_count(array.type) - 1, array.length(), 1});
}

FirstFlagged FindWrapped(Primitives& primitives, const Array& totals, const Array& estimates,
                         int fold) {
  return Find(primitives, {FLAG_WRAPPED, totals.length(), U32, &totals, &estimates, nullptr,
                           static_cast<u64>(fold)});
}

absl::Status CheckProduct(Primitives& primitives, const Array& array, const Array& product) {
  ASSIGN_OR_RETURN(const Array factors, EstimatesOf(primitives, array, FOLD_PRODUCT));
  ASSIGN_OR_RETURN(const Array estimate, primitives.Reduce(factors, FOLD_PRODUCT, nullptr));
  ASSIGN_OR_RETURN(const std::optional<uint64_t> wrapped,
                   FindWrapped(primitives, product, estimate, FOLD_PRODUCT));
  return wrapped ? Overflow("the product", array.type) : absl::OkStatus();
}

// A scan is exact up to its first overflow, so each element can be checked against the one before.
FirstFlagged FindOverflow(Primitives& primitives, const Array& array, const Array& scanned,
                          const ScanOptions& scan) {
  return Find(primitives,
              {FLAG_OVERFLOW, array.length(), U32, &array, &scanned, scan.head_flags,
               static_cast<u64>(scan.fold), scan.is_exclusive, scan.head_flags != nullptr});
}

}  // namespace

absl::Status Overflow(std::string_view result, int type) {
  return InvalidInput(
      "array", absl::StrCat("overflow: ", result, " does not fit in ", kTypeNames[type], "; use ",
                            is_wide(type) ? "f64" : "i64 or f64",
                            ", or make wrap the last argument to let it wrap around"));
}

absl::Status PrepareReduction(Primitives& primitives, FoldOptions options, int type,
                              bool by_segments) {
  RETURN_IF_ERROR(primitives.PrepareFolds(options.fold, type, by_segments));
  if (!options.IsChecked(type)) return absl::OkStatus();
  return primitives.PrepareFolds(options.fold, options.fold == FOLD_SUM ? I64 : F64, by_segments);
}

absl::StatusOr<Array> Reduce(Primitives& primitives, const Array& array, FoldOptions options) {
  ASSIGN_OR_RETURN(Array total, primitives.Reduce(array, options.fold, nullptr));
  if (options.IsChecked(array.type)) {
    RETURN_IF_ERROR(options.fold == FOLD_SUM ? CheckSum(primitives, array, nullptr)
                                             : CheckProduct(primitives, array, total));
  }
  return total;
}

absl::StatusOr<Array> InnerProduct(Primitives& primitives, const Array& a, const Array& b,
                                   bool wraps) {
  RETURN_IF_ERROR(CheckSameLength(a, b));
  if (FoldOptions{FOLD_SUM, wraps}.IsChecked(a.type)) RETURN_IF_ERROR(CheckSum(primitives, a, &b));
  return primitives.Reduce(a, FOLD_SUM, &b);
}

absl::StatusOr<Array> Scan(Primitives& primitives, const Array& array, FoldOptions options,
                           bool is_exclusive) {
  const ScanOptions scan{options.fold, is_exclusive};
  ASSIGN_OR_RETURN(Array scanned, primitives.Scan(array, scan));
  if (!options.IsChecked(array.type)) return scanned;
  ASSIGN_OR_RETURN(const std::optional<uint64_t> first,
                   FindOverflow(primitives, array, scanned, scan));
  if (!first) return scanned;
  return Overflow(absl::StrCat("the ", NameOf(options.fold), " at element ", *first), array.type);
}

absl::StatusOr<Pairs> ReduceByKey(Primitives& primitives, const Array& keys, const Array& values,
                                  FoldOptions options) {
  RETURN_IF_ERROR(CheckSameLength(keys, values));
  ASSIGN_OR_RETURN(const Array starts, RunFlags(primitives, keys, /*of_ends=*/false));
  ASSIGN_OR_RETURN(const Array ends, RunFlags(primitives, keys, /*of_ends=*/true));
  const ScanOptions scan{.fold = options.fold, .head_flags = &starts};
  ASSIGN_OR_RETURN(const Array running, primitives.Scan(values, scan));
  Pairs reduced;
  ASSIGN_OR_RETURN(reduced.keys, primitives.Select(keys, starts));
  ASSIGN_OR_RETURN(reduced.values, primitives.Select(running, ends));
  if (!options.IsChecked(values.type)) return reduced;
  ASSIGN_OR_RETURN(const std::optional<uint64_t> first,
                   FindOverflow(primitives, values, running, scan));
  if (!first) return reduced;

  // That is no error yet, since a run's partial results may leave the type's range and come back.
  ASSIGN_OR_RETURN(Array estimates, EstimatesOf(primitives, values, options.fold));
  ASSIGN_OR_RETURN(estimates, primitives.Scan(estimates, scan));
  ASSIGN_OR_RETURN(estimates, primitives.Select(estimates, ends));
  ASSIGN_OR_RETURN(const std::optional<uint64_t> run,
                   FindWrapped(primitives, *reduced.values, estimates, options.fold));
  if (!run) return reduced;
  ASSIGN_OR_RETURN(const u64 key, reduced.keys.At(*run));
  return Overflow(
      absl::StrCat("the ", NameOf(options.fold), " for the key ", FormatElement(keys.type, key)),
      values.type);
}

}  // namespace quern::arrays
