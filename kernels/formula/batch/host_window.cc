#include "kernels/formula/batch/host_window.h"

#include <algorithm>
#include <array>

#include "kernels/formula/functions/statistics.h"

namespace quern::formula {
namespace {

constexpr int kAnyAggregate = -1;
constexpr size_t kMaxWords = sizeof(Accumulator) / sizeof(double);

// The cells of these rows if they are all numbers, and otherwise null.
const double* NumbersAt(const ColumnView& column, int64_t top, int64_t rows) {
  if (top < column.start || top + rows > column.start + column.length) return nullptr;
  const double* cells = column.cells + (top - column.start);
  u32 others = 0;
  for (int64_t i = 0; i < rows; ++i) others |= !is_number(cells[i]);
  return others == 0 ? cells : nullptr;
}

// Computes one segment whose cells are all numbers. Then no accumulator is empty or holds an error,
// and building them with a constant count lets the compiler drop all but the arithmetic.
template <int kAggregate>
void ComputeNumberWindows(const double* head_cells, const Accumulator& core,
                          const double* tail_cells, bool averages, std::span<double> results) {
  const auto merge = [](const Accumulator& a, const Accumulator& b) {
    return merge_accumulators(kAggregate, {1, 0, a.value, a.correction},
                              {1, 0, b.value, b.correction});
  };
  const int64_t rows = std::ssize(results);
  // Padded, since stores a multiple of 4 KiB apart delay each other's loads.
  std::array<double, kMaxSegmentRows + 72> heads, head_corrections, tails,
      tail_corrections;  // NOLINT(*-member-init)
  Accumulator head{.value = head_cells[rows - 1]}, tail{.value = tail_cells[0]};
  if (!is_empty(core)) tail = merge(core, tail);
  for (int64_t i = 0;; ++i) {
    heads[rows - 1 - i] = head.value;
    tails[i] = tail.value;
    if (kAggregate == AGG_SUM)
      head_corrections[rows - 1 - i] = head.correction, tail_corrections[i] = tail.correction;
    if (i == rows - 1) break;
    head = merge({.value = head_cells[rows - 2 - i]}, head);
    tail = merge(tail, {.value = tail_cells[i + 1]});
  }
  if constexpr (kAggregate == AGG_SUM) {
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

template <int kAggregate>
[[gnu::flatten]] void ComputeWindowsAs(const Function& function, const Term& term,
                                       const ColumnPair columns, const double* tree,
                                       int64_t first_row, std::span<double> results) {
  const int aggregate = kAggregate == kAnyAggregate ? function.aggregate : kAggregate;
  const bool expands = term.top.is_absolute;
  const int64_t segment_rows =
      expands ? std::ssize(results) : std::min(kMaxSegmentRows, term.bottom.row - term.top.row);
  std::array<double, kMaxSegmentRows * kMaxWords>
      heads;  // NOLINT(*-member-init): written before it is read.

  for (int64_t done = 0; done < std::ssize(results); done += segment_rows) {
    const int64_t rows = std::min(segment_rows, std::ssize(results) - done);
    const int64_t top = term.top.At(first_row + done), bottom = term.bottom.At(first_row + done);
    Accumulator rest = accumulate_span(aggregate, empty_accumulator(), columns, tree,
                                       expands ? top : top + rows, bottom);
    if constexpr (kAggregate == AGG_SUM || kAggregate == AGG_MIN || kAggregate == AGG_MAX) {
      const double* head_cells = expands ? nullptr : NumbersAt(columns.x, top, rows);
      const double* tail_cells =
          head_cells == nullptr ? nullptr : NumbersAt(columns.x, bottom, rows);
      if (tail_cells != nullptr && !is_error(rest.first_error)) {
        ComputeNumberWindows<kAggregate>(head_cells, rest, tail_cells,
                                         function.intrinsic == Intrinsic::kAverage,
                                         results.subspan(done, rows));
        continue;
      }
    }
    Accumulator head = empty_accumulator();
    for (int64_t i = expands ? 0 : rows; i-- > 0;) {
      head = merge_accumulators(aggregate, accumulator_of_row(aggregate, columns, top + i), head);
      store_accumulator(aggregate, heads.data(), i, head);
    }
    for (int64_t i = 0; i < rows; ++i) {
      rest =
          merge_accumulators(aggregate, rest, accumulator_of_row(aggregate, columns, bottom + i));
      const Accumulator whole =
          expands
              ? rest
              : merge_accumulators(aggregate, load_accumulator(aggregate, heads.data(), i), rest);
      const bool is_extreme = kAggregate == AGG_MIN || kAggregate == AGG_MAX;
      results[done + i] = is_extreme ? final_result(aggregate, whole, whole.value)
                                     : function.finalize(Accumulator(whole));
    }
  }
}

}  // namespace

void ComputeWindows(const Function& function, const Term& term, const ColumnPair& columns,
                    const double* tree, int64_t first_row, std::span<double> results) {
  const int aggregate = function.aggregate;
  const auto compute_windows = aggregate == AGG_SUM        ? ComputeWindowsAs<AGG_SUM>
                               : aggregate == AGG_MIN      ? ComputeWindowsAs<AGG_MIN>
                               : aggregate == AGG_MAX      ? ComputeWindowsAs<AGG_MAX>
                               : aggregate == AGG_VARIANCE ? ComputeWindowsAs<AGG_VARIANCE>
                                                           : ComputeWindowsAs<kAnyAggregate>;
  compute_windows(function, term, columns, tree, first_row, results);
}

}  // namespace quern::formula
