#include "kernels/formula/fillers/host_tables.h"

#include <algorithm>
#include <array>
#include <bit>

#include "absl/container/flat_hash_map.h"
#include "base/arithmetic.h"
#include "kernels/formula/interpreter/criterion.h"

namespace quern::formula {
namespace {

// At most half of its slots get used, which keeps probes short.
KeyTable EmptyTable(size_t size, size_t key_count) {
  const size_t slots = std::bit_ceil(2 * size + 1);
  return {std::vector<KeyEntry>(slots * key_count), slots};
}

void Put(KeyTable& table, std::span<const u64> keys, double value) {
  for (u32 slot = hash_keys(keys.data(), keys.size()) & table.mask();;
       slot = (slot + 1) & table.mask()) {
    const std::span<KeyEntry> entries(&table.entries[slot * keys.size()], keys.size());
    if (entries[0].key != 0 && !std::ranges::equal(entries, keys, {}, &KeyEntry::key)) continue;
    for (size_t i = 0; i < keys.size(); ++i) entries[i] = {keys[i], value};
    return;
  }
}

absl::StatusOr<KeyTable> BuildPositions(Grid& grid, const Step& step) {
  const Rect range = step.area.At(0), filled = FilledPart(grid, range);
  ASSIGN_OR_RETURN(const ColumnView column, grid.ColumnAt(range.column()).OnHost());
  KeyTable table = EmptyTable(filled.height(), 1);
  for (int64_t i = 0; i < filled.height(); ++i) {  // The row that wins comes last.
    const int64_t row = step.order == FROM_FIRST ? filled.bottom - i : filled.top + i;
    const u64 key = key_of(grid.texts.get(), cell_at(column, row));
    Put(table, {&key, 1}, static_cast<double>(row - range.top + 1));
  }
  return table;
}

// Its columns have been moved to lie beside the first key.
struct GroupedRows {
  int fold;
  Texts texts;
  ColumnView values;
  std::vector<ColumnView> keys;
  std::vector<std::pair<ColumnView, Criterion>> filters;
};

template <size_t kKeys>
KeyTable BuildTotals(ThreadPool& threads, const GroupedRows& rows, const Rect& filled,
                     const Function& function) {
  using Keys = std::array<u64, kKeys>;
  using Tallies = absl::flat_hash_map<Keys, Tally>;
  // A fixed size, so that sums do not depend on the number of threads.
  constexpr int64_t kChunkRows = 1 << 18;
  Tallies totals;
  for (int64_t top = filled.top; top <= filled.bottom;
       top += kChunkRows * static_cast<int64_t>(threads.size())) {
    std::vector<Tallies> chunks(threads.size());
    threads.ParallelFor(chunks.size(), [&](size_t chunk, size_t /*worker*/) {
      const int64_t first = top + kChunkRows * static_cast<int64_t>(chunk);
      for (int64_t row = first; row < std::min(first + kChunkRows, filled.bottom + 1); ++row) {
        const auto passes = [&](const auto& filter) {
          return filter.second.Matches(cell_at(filter.first, row));
        };
        if (!std::ranges::all_of(rows.filters, passes)) continue;
        Keys keys;
        for (size_t i = 0; i < kKeys; ++i)
          keys[i] = loose_key_of(rows.texts, cell_at(rows.keys[i], row));
        Tally& tally = chunks[chunk][keys];
        tally = merge_tallies(rows.fold, tally, tally_of(rows.fold, cell_at(rows.values, row), 0));
      }
    });
    for (const Tallies& chunk : chunks) {
      for (const auto& [keys, tally] : chunk) {
        Tally& total = totals[keys];
        total = merge_tallies(rows.fold, total, tally);
      }
    }
  }
  KeyTable table = EmptyTable(totals.size(), kKeys);
  for (const auto& [keys, tally] : totals) Put(table, keys, function.finish(tally));
  return table;
}

}  // namespace

Rect FilledPart(Grid& grid, Rect range) {
  const GridColumn& column = grid.ColumnAt(range.column());
  range.top = std::max(range.top, column.start() - 1);
  range.bottom = std::max(range.top - 1, std::min(range.bottom, column.end() - 1));
  return range;
}

absl::StatusOr<KeyTable> BuildKeyTable(Grid& grid, ThreadPool& threads, const Step& step,
                                       std::span<const double> constants,
                                       const Function& function) {
  if (step.kind == Step::Kind::kLookUp) return BuildPositions(grid, step);
  const Rect& leader = step.keys.front().range;
  const auto beside_leader = [&](const Rect& range) -> absl::StatusOr<ColumnView> {
    ASSIGN_OR_RETURN(ColumnView view, grid.ColumnAt(range.column()).OnHost());
    view.start -= range.top - leader.top;
    return view;
  };
  GroupedRows rows{function.fold, grid.texts.get()};
  ASSIGN_OR_RETURN(rows.values, beside_leader(step.area.At(0)));
  for (const Condition& key : step.keys) {
    ASSIGN_OR_RETURN(rows.keys.emplace_back(), beside_leader(key.range));
  }
  for (const Condition& filter : step.filters) {
    ASSIGN_OR_RETURN(const ColumnView view, beside_leader(filter.range));
    rows.filters.emplace_back(view, Criterion(rows.texts, constants[filter.criterion]));
  }
  grid.texts->Study(/*with_ranks=*/false);
  constexpr std::array<decltype(&BuildTotals<1>), MAX_KEYS> kBuilders = {
      BuildTotals<1>, BuildTotals<2>, BuildTotals<3>, BuildTotals<4>};
  return kBuilders[rows.keys.size() - 1](threads, rows, FilledPart(grid, leader), function);
}

absl::StatusOr<SortedNumbers> SortNumbers(Grid& grid, const Rect& range) {
  Reader reader(grid);
  SortedNumbers sorted(reader.ElementsOf(range).Flatten());
  RETURN_IF_ERROR(reader.status());
  return sorted;
}

absl::StatusOr<Terms> TermsOnHost(Grid& grid, const Source& source) {
  ASSIGN_OR_RETURN(const ColumnView x, grid.ColumnAt(source.x).OnHost());
  ASSIGN_OR_RETURN(const ColumnView y, grid.ColumnAt(source.y).OnHost());
  return paired_terms(x, y, source.offset);
}

size_t PyramidBytes(int fold, const Terms& terms) {
  return (terms.end - terms.first) / (FAN_OUT - 1) * words_of(fold) * sizeof(double);
}

absl::StatusOr<HostBuffer> BuildPyramid(ThreadPool& threads, int fold, const Terms& terms) {
  constexpr int64_t kEntriesAtOnce = 4096;
  ASSIGN_OR_RETURN(HostBuffer pyramid, HostBuffer::Allocate(PyramidBytes(fold, terms)));
  const double* below = nullptr;
  double* level = pyramid.As<double>().data();
  for (int64_t count = (terms.end - terms.first) / FAN_OUT; count > 0; count /= FAN_OUT) {
    threads.ParallelFor(
        DivideRoundingUp(count, kEntriesAtOnce), [&](size_t part, size_t /*worker*/) {
          const int64_t first = static_cast<int64_t>(part) * kEntriesAtOnce;
          for (int64_t i = first; i < std::min(count, first + kEntriesAtOnce); ++i) {
            store_tally(fold, level, i, tally_above(fold, terms, below, i));
          }
        });
    below = std::exchange(level, level + count * words_of(fold));
  }
  return pyramid;
}

}  // namespace quern::formula
