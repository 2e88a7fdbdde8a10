#include "kernels/arrays/folds.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "base/big_integer.h"
#include "base/errors.h"
#include "kernels/arrays/algorithms.h"

namespace quern::arrays {
namespace {

using FirstFlagged = absl::StatusOr<std::optional<uint64_t>>;

FirstFlagged Find(Primitives& on, const PassOrder& order) {
  ASSIGN_OR_RETURN(const PassResult result, on.Run(order));
  return result.first_flagged;
}

std::string_view NameOf(int fold) { return fold == FOLD_ADD ? "sum" : "product"; }

// The sum of the elements, or of their products with `factors`.
absl::StatusOr<mpz_class> ExactSum(Primitives& on, const Array& array, const Array* factors) {
  const int kind = factors != nullptr ? PASS_PRODUCT_LIMBS : PASS_LIMBS;
  const u64 limbs = limb_count(array.type) * (factors != nullptr ? 2 : 1);
  const uint64_t groups = DivideRoundingUp(array.length(), kLimbGroup);
  mpz_class total = 0;
  for (u64 limb = 0; limb < limbs; ++limb) {
    ASSIGN_OR_RETURN(const Array sums, RunPass(on, {kind, groups, I64, &array, factors, nullptr,
                                                    limb, array.length(), kLimbGroup}));
    ASSIGN_OR_RETURN(const Array sum, on.Reduce(sums, FOLD_ADD, nullptr));
    RETURN_IF_ERROR(on.Finish());
    ASSIGN_OR_RETURN(const u64 bits, sum.At(0));
    total += mpz_class(static_cast<i64>(bits)) << (32 * limb);
  }
  return total;
}

absl::Status CheckSum(Primitives& on, const Array& array, const Array* factors) {
  if (array.length() == 0) return absl::OkStatus();
  const int type = array.type;
  const mpz_class greatest = identity(FOLD_LEAST, type);
  // Usually no element is large enough to put the sum in doubt. One pass shows that, where the
  // exact sum takes one for each limb.
  if (is_wide(type) || factors != nullptr) {
    mpz_class safe = greatest / array.length();
    if (factors != nullptr) safe = sqrt(safe);
    ASSIGN_OR_RETURN(const std::optional<uint64_t> large,
                     Find(on, {FLAG_LARGE, array.length(), U32, &array, factors, nullptr,
                               safe.get_ui(), 0, factors != nullptr}));
    if (!large) return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const mpz_class sum, ExactSum(on, array, factors));
  if (sum <= greatest && (is_signed(type) ? sum + greatest >= -1 : sum >= 0)) {
    return absl::OkStatus();
  }
  return Overflow(absl::StrCat("the sum, ", sum.get_str(), ","), type);
}

// What folds to the estimate that FLAG_WRAPPED takes.
absl::StatusOr<Array> EstimatesOf(Primitives& on, const Array& array, int fold) {
  if (fold == FOLD_MULTIPLY) return Convert(on, array, F64);
  return RunPass(on, {PASS_LIMBS, array.length(), I64, &array, nullptr, nullptr,
                      limb_count(array.type) - 1, array.length(), 1});
}

FirstFlagged FindWrapped(Primitives& on, const Array& totals, const Array& estimates, int fold) {
  return Find(on, {FLAG_WRAPPED, totals.length(), U32, &totals, &estimates, nullptr,
                   static_cast<u64>(fold)});
}

absl::Status CheckProduct(Primitives& on, const Array& array, const Array& product) {
  ASSIGN_OR_RETURN(const Array factors, EstimatesOf(on, array, FOLD_MULTIPLY));
  ASSIGN_OR_RETURN(const Array estimate, on.Reduce(factors, FOLD_MULTIPLY, nullptr));
  ASSIGN_OR_RETURN(const std::optional<uint64_t> wrapped,
                   FindWrapped(on, product, estimate, FOLD_MULTIPLY));
  return wrapped ? Overflow("the product", array.type) : absl::OkStatus();
}

// Up to the first overflow a scan is true, so each element can be checked against the one before.
FirstFlagged FindOverflow(Primitives& on, const Array& array, const Array& scanned,
                          const ScanOrder& order) {
  return Find(on, {FLAG_OVERFLOW, array.length(), U32, &array, &scanned, order.starts,
                   static_cast<u64>(order.fold), order.is_exclusive, order.starts != nullptr});
}

}  // namespace

absl::Status Overflow(std::string_view result, int type) {
  return InvalidInput(
      "array", absl::StrCat("overflow: ", result, " does not fit in ", kTypeNames[type], "; use ",
                            is_wide(type) ? "f64" : "i64 or f64",
                            ", or make wrap the last argument to let it wrap around"));
}

absl::Status PrepareTotals(Primitives& on, Folding folding, int type, bool by_segments) {
  RETURN_IF_ERROR(on.PrepareFolds(folding.fold, type, by_segments));
  if (!folding.IsChecked(type)) return absl::OkStatus();
  return on.PrepareFolds(folding.fold, folding.fold == FOLD_ADD ? I64 : F64, by_segments);
}

absl::StatusOr<Array> Reduce(Primitives& on, const Array& array, Folding folding) {
  ASSIGN_OR_RETURN(Array total, on.Reduce(array, folding.fold, nullptr));
  if (folding.IsChecked(array.type)) {
    RETURN_IF_ERROR(folding.fold == FOLD_ADD ? CheckSum(on, array, nullptr)
                                             : CheckProduct(on, array, total));
  }
  return total;
}

absl::StatusOr<Array> InnerProduct(Primitives& on, const Array& a, const Array& b, bool wraps) {
  RETURN_IF_ERROR(CheckSameLength(a, b));
  if (Folding{FOLD_ADD, wraps}.IsChecked(a.type)) RETURN_IF_ERROR(CheckSum(on, a, &b));
  return on.Reduce(a, FOLD_ADD, &b);
}

absl::StatusOr<Array> Scan(Primitives& on, const Array& array, Folding folding, bool is_exclusive) {
  const ScanOrder order{folding.fold, is_exclusive};
  ASSIGN_OR_RETURN(Array scanned, on.Scan(array, order));
  if (!folding.IsChecked(array.type)) return scanned;
  ASSIGN_OR_RETURN(const std::optional<uint64_t> first, FindOverflow(on, array, scanned, order));
  if (!first) return scanned;
  return Overflow(absl::StrCat("the ", NameOf(folding.fold), " at element ", *first), array.type);
}

absl::StatusOr<Pairs> ReduceByKey(Primitives& on, const Array& keys, const Array& values,
                                  Folding folding) {
  RETURN_IF_ERROR(CheckSameLength(keys, values));
  ASSIGN_OR_RETURN(const Array starts, Edges(on, keys, /*of_ends=*/false));
  ASSIGN_OR_RETURN(const Array ends, Edges(on, keys, /*of_ends=*/true));
  const ScanOrder order{.fold = folding.fold, .starts = &starts};
  ASSIGN_OR_RETURN(const Array running, on.Scan(values, order));
  Pairs reduced;
  ASSIGN_OR_RETURN(reduced.keys, on.Select(keys, starts));
  ASSIGN_OR_RETURN(reduced.values, on.Select(running, ends));
  if (!folding.IsChecked(values.type)) return reduced;
  ASSIGN_OR_RETURN(const std::optional<uint64_t> first, FindOverflow(on, values, running, order));
  if (!first) return reduced;

  // A run may leave the type's range and come back.
  ASSIGN_OR_RETURN(Array estimates, EstimatesOf(on, values, folding.fold));
  ASSIGN_OR_RETURN(estimates, on.Scan(estimates, order));
  ASSIGN_OR_RETURN(estimates, on.Select(estimates, ends));
  ASSIGN_OR_RETURN(const std::optional<uint64_t> run,
                   FindWrapped(on, *reduced.values, estimates, folding.fold));
  if (!run) return reduced;
  ASSIGN_OR_RETURN(const u64 key, reduced.keys.At(*run));
  return Overflow(
      absl::StrCat("the ", NameOf(folding.fold), " for the key ", FormatElement(keys.type, key)),
      values.type);
}

}  // namespace quern::arrays
