#include "kernels/formula/fillers/host_window.h"

#include <algorithm>
#include <array>

#include "kernels/formula/functions/statistics.h"

namespace quern::formula {
namespace {

constexpr int kAnyFold = -1;
constexpr size_t kMaxWords = sizeof(Tally) / sizeof(double);

template <int kFold>
[[gnu::flatten]] void SlideAs(const Function& function, const Term& term, const Terms terms,
                              const double* pyramid, int64_t first_row, std::span<double> results) {
  const int fold = kFold == kAnyFold ? function.fold : kFold;
  const bool expands = term.top.is_absolute;
  const int64_t segment_rows =
      expands ? std::ssize(results) : std::min(kMaxSegmentRows, term.bottom.row - term.top.row);
  std::array<double, kMaxSegmentRows * kMaxWords>
      heads;  // NOLINT(*-member-init): written before it is read.

  for (int64_t done = 0; done < std::ssize(results); done += segment_rows) {
    const int64_t rows = std::min(segment_rows, std::ssize(results) - done);
    const int64_t top = term.top.At(first_row + done), bottom = term.bottom.At(first_row + done);
    Tally head = empty_tally();
    for (int64_t i = expands ? 0 : rows; i-- > 0;) {
      head = merge_tallies(fold, tally_row(fold, terms, top + i), head);
      store_tally(fold, heads.data(), i, head);
    }
    Tally rest =
        tally_span(fold, empty_tally(), terms, pyramid, expands ? top : top + rows, bottom);
    for (int64_t i = 0; i < rows; ++i) {
      rest = merge_tallies(fold, rest, tally_row(fold, terms, bottom + i));
      const Tally whole =
          expands ? rest : merge_tallies(fold, load_tally(fold, heads.data(), i), rest);
      const bool is_extreme = kFold == FOLD_MIN || kFold == FOLD_MAX;
      results[done + i] =
          is_extreme ? finished(fold, whole, whole.value) : function.finish(Tally(whole));
    }
  }
}

}  // namespace

void Slide(const Function& function, const Term& term, const Terms& terms, const double* pyramid,
           int64_t first_row, std::span<double> results) {
  const int fold = function.fold;
  const auto slide = fold == FOLD_SUM      ? SlideAs<FOLD_SUM>
                     : fold == FOLD_MIN    ? SlideAs<FOLD_MIN>
                     : fold == FOLD_MAX    ? SlideAs<FOLD_MAX>
                     : fold == FOLD_SPREAD ? SlideAs<FOLD_SPREAD>
                                           : SlideAs<kAnyFold>;
  slide(function, term, terms, pyramid, first_row, results);
}

}  // namespace quern::formula
