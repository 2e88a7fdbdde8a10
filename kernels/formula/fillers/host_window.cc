#include "kernels/formula/fillers/host_window.h"

#include <algorithm>
#include <array>

#include "kernels/formula/functions/statistics.h"

namespace quern::formula {
namespace {

constexpr int kAnyFold = -1;
constexpr size_t kMaxWords = sizeof(Tally) / sizeof(double);

// Null unless these rows all hold numbers.
const double* NumbersAt(const ColumnView& column, int64_t top, int64_t rows) {
  if (top < column.start || top + rows > column.start + column.length) return nullptr;
  const double* cells = column.cells + (top - column.start);
  u32 others = 0;
  for (int64_t i = 0; i < rows; ++i) others |= !is_number(cells[i]);
  return others == 0 ? cells : nullptr;
}

// One segment, where no tally can be empty or hold an error. Saying so lets the compiler drop all
// but the arithmetic.
template <int kFold>
void SlideOverNumbers(const double* head_cells, const Tally& core, const double* tail_cells,
                      bool averages, std::span<double> results) {
  const auto merge = [](const Tally& a, const Tally& b) {
    return merge_tallies(kFold, {1, 0, a.value, a.correction}, {1, 0, b.value, b.correction});
  };
  const int64_t rows = std::ssize(results);
  // Padded, since stores a multiple of 4 KiB apart delay each other's loads.
  std::array<double, kMaxSegmentRows + 72> heads, head_corrections, tails,
      tail_corrections;  // NOLINT(*-member-init)
  Tally head{.value = head_cells[rows - 1]}, tail{.value = tail_cells[0]};
  if (!is_empty(core)) tail = merge(core, tail);
  for (int64_t i = 0;; ++i) {
    heads[rows - 1 - i] = head.value;
    tails[i] = tail.value;
    if (kFold == FOLD_SUM)
      head_corrections[rows - 1 - i] = head.correction, tail_corrections[i] = tail.correction;
    if (i == rows - 1) break;
    head = merge({.value = head_cells[rows - 2 - i]}, head);
    tail = merge(tail, {.value = tail_cells[i + 1]});
  }
  if constexpr (kFold == FOLD_SUM) {
    const double count = averages ? core.count + static_cast<double>(rows) + 1 : 1;
    for (int64_t i = 0; i < rows; ++i) {
      results[i] = fn_total(merge({1, 0, heads[i], head_corrections[i]},
                                  {1, 0, tails[i], tail_corrections[i]})) /
                   count;
    }
    if (NumbersAt(view_of(results.data(), 0, rows, 0), 0, rows) == nullptr)
      std::ranges::transform(results, results.begin(), checked);
  } else {
    for (int64_t i = 0; i < rows; ++i)
      results[i] = merge({.value = heads[i]}, {.value = tails[i]}).value;
  }
}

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
    Tally rest =
        tally_span(fold, empty_tally(), terms, pyramid, expands ? top : top + rows, bottom);
    if constexpr (kFold == FOLD_SUM || kFold == FOLD_MIN || kFold == FOLD_MAX) {
      const double* head_cells = expands ? nullptr : NumbersAt(terms.x, top, rows);
      const double* tail_cells = head_cells == nullptr ? nullptr : NumbersAt(terms.x, bottom, rows);
      if (tail_cells != nullptr && !is_error(rest.first_error)) {
        SlideOverNumbers<kFold>(head_cells, rest, tail_cells,
                                function.intrinsic == Intrinsic::kAverage,
                                results.subspan(done, rows));
        continue;
      }
    }
    Tally head = empty_tally();
    for (int64_t i = expands ? 0 : rows; i-- > 0;) {
      head = merge_tallies(fold, tally_row(fold, terms, top + i), head);
      store_tally(fold, heads.data(), i, head);
    }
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
