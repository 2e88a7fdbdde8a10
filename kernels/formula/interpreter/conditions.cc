#include "kernels/formula/interpreter/conditions.h"

#include <algorithm>
#include <set>

#include "base/work_context.h"
#include "kernels/formula/functions/lookup.h"

namespace quern::formula {
namespace {

constexpr size_t kMaxAnswers = size_t{1} << 18;

struct Test {
  bool Passes(int64_t row) const { return criterion->Matches(cell_at(view, row)); }

  const Criterion* criterion;
  double written;  // The cell that the criterion was read from.
  Rect range;
  ColumnView view;  // Moved to lie beside the values.
};

}  // namespace

// One column of each range. Rows are those of the values.
struct Conditions::Query {
  Tally TallyOf(int64_t row) const { return tally_of(fold, cell_at(values, row), 0); }

  Tally AddIfPasses(const Tally& tally, int64_t row) const {
    YieldAfter();
    const bool passes =
        std::ranges::all_of(tests, [&](const Test& test) { return test.Passes(row); });
    return passes ? merge_tallies(fold, tally, TallyOf(row)) : tally;
  }

  Tally Scan(Tally tally, int64_t from, int64_t to) const {
    for (int64_t row = from; row < to; ++row) tally = AddIfPasses(tally, row);
    return tally;
  }

  int fold;
  Rect range;
  ColumnView values;
  std::vector<Test> tests;
  int64_t filled_top = 0, filled_end = 0;  // Outside these rows every column is blank.
  int64_t top = 0, end = 0;                // The part of the range within them.
  std::vector<const Test*> equations, bounds;
};

Conditions::Cached* Conditions::IndexFor(const Query& query) {
  const bool is_sorted = !query.bounds.empty();
  std::vector<int64_t> signature = {query.fold, query.range.sheet, query.range.left, is_sorted};
  int64_t top = is_sorted ? query.top : query.filled_top,
          end = is_sorted ? query.end : query.filled_end;
  const auto include = [&](const Rect& range) {
    const int64_t offset = range.top - query.range.top;
    signature.insert(signature.end(), {range.sheet, range.left, offset});
    const Rect settled = reader_.SettledAround(range);
    top = std::max(top, settled.top - offset);
    end = std::min(end, settled.bottom + 1 - offset);
  };
  include(query.range);
  for (const Test* test : query.equations) include(test->range);
  if (is_sorted) include(query.bounds.front()->range);

  Cached& cached = indexes_[signature];
  const auto serves = [&] {
    if (!cached.index || cached.index->top() > query.top) return false;
    return !is_sorted || (cached.index->top() == query.top && cached.index->end() <= query.end);
  };
  const int64_t unindexed =
      query.end - (serves() ? std::max(query.top, cached.index->end()) : query.top);
  if (cached.rent.IsDue(unindexed, (end - top) * (is_sorted ? 2 : 1))) {
    const auto keys_of = [&](int64_t row) {
      RowIndex::Keys keys;
      for (const Test* test : query.equations)
        keys.push_back(loose_key_of(reader_.texts(), cell_at(test->view, row)));
      return keys;
    };
    const auto number_of = [&](int64_t row) { return cell_at(query.bounds.front()->view, row); };
    cached = {};
    if (is_sorted) {
      cached.index.emplace(top, end, keys_of, number_of);
      std::set<u64> errors;
      for (const int64_t row : cached.index->rows())
        errors.insert(bits_of(query.TallyOf(row).first_error));
      cached.has_several_errors = errors.size() - errors.count(0) > 1;
    } else {
      cached.index.emplace(top, end, keys_of, std::nullopt);
    }
  }
  return serves() ? &cached : nullptr;
}

Tally Conditions::OverColumn(Query& query) {
  if (query.end - query.top <= kShortRange) return query.Scan(empty_tally(), query.top, query.end);
  RowIndex::Keys keys;
  std::vector<u64> question = {static_cast<u64>(query.fold),
                               static_cast<u64>(query.range.height())};
  const auto ask = [&](const Rect& range, double written) {
    question.insert(question.end(), {static_cast<u64>(range.sheet), static_cast<u64>(range.left),
                                     static_cast<u64>(range.top), bits_of(written)});
  };
  ask(query.range, 0);
  for (const Test& test : query.tests) {
    ask(test.range, test.written);
    if (const std::optional<u64> key = test.criterion->key()) {
      query.equations.push_back(&test);
      keys.push_back(*key);
    } else if (test.criterion->is_bound() &&
               (query.bounds.empty() || query.bounds.front()->range == test.range)) {
      query.bounds.push_back(&test);
    }
  }
  if (const auto known = answers_.find(question); known != answers_.end()) return known->second;

  Tally tally = empty_tally();
  int64_t scan_from = query.top;
  size_t tried = 0;
  if (Cached* cached = IndexFor(query)) {
    const RowIndex& index = *cached->index;
    std::span<const int64_t> rows =
        query.bounds.empty() ? index.Bucket(keys, query.top, query.end) : index.Bucket(keys);
    for (const Test* bound : query.bounds) {
      const bool is_upper = bound->criterion->is_upper_bound();
      const auto edge = std::ranges::partition_point(
          rows, [&](int64_t row) { return bound->Passes(row) == is_upper; });
      rows = is_upper ? std::span(rows.begin(), edge) : std::span(edge, rows.end());
    }
    if (query.equations.size() + query.bounds.size() == query.tests.size()) {
      const int64_t first = rows.data() - index.rows().data();
      tally = cached->pyramid.Run(query.fold, first, first + std::ssize(rows), [&](int64_t place) {
        return query.TallyOf(index.rows()[place]);
      });
    } else {
      for (const int64_t row : rows) tally = query.AddIfPasses(tally, row);
      tried = rows.size();
    }
    // Sorted rows would show another error than the topmost.
    if (cached->has_several_errors && is_error(tally.first_error)) {
      tally = empty_tally();
    } else {
      scan_from = std::max(query.top, index.end());
    }
  }
  tally = query.Scan(tally, scan_from, query.end);
  if (tried > kShortRange || query.end - scan_from > kShortRange) {
    if (answers_.size() == kMaxAnswers) answers_.clear();
    answers_[question] = tally;
  }
  return tally;
}

double Conditions::Fold(const Function& function, std::span<const Operand> arguments) {
  std::vector<Criterion> criteria;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (i > 0 && i % 2 == 0) {
      criteria.emplace_back(reader_.texts(), *arguments[i].value());
    } else if (!arguments[i].rect() || !arguments[i].HasShapeOf(arguments[0])) {
      return arguments[i].Complaint();
    } else if (!reader_.Require(arguments[i])) {
      return blank();
    }
  }
  const bool counts_blanks =
      function.fold == FOLD_ROWS && std::ranges::all_of(criteria, [](const Criterion& criterion) {
        return criterion.Matches(blank());
      });
  Tally tally = empty_tally();
  for (int column = 0; column < arguments[0].width(); ++column) {
    const auto column_of = [&](const Operand& range) {
      Rect rect = *range.rect();
      rect.right = rect.left += column;
      return rect;
    };
    Query query{function.fold, column_of(arguments[0])};
    query.values = reader_.View(query.range.column());
    query.filled_top = query.values.start - 1;
    query.filled_end = query.values.start + query.values.length;
    for (size_t i = 0; i < criteria.size(); ++i) {
      const Rect range = column_of(arguments[2 * i + 1]);
      ColumnView view = reader_.View(range.column());
      view.start -= range.top - query.range.top;
      query.tests.push_back({&criteria[i], *arguments[2 * i + 2].value(), range, view});
      query.filled_top = std::min(query.filled_top, view.start - 1);
      query.filled_end = std::max(query.filled_end, view.start + view.length);
    }
    query.top = std::max(query.range.top, query.filled_top);
    query.end = std::max(query.top, std::min(query.range.bottom + 1, query.filled_end));
    tally = merge_tallies(function.fold, tally, OverColumn(query));
    if (counts_blanks)
      tally.count += static_cast<double>(query.range.height() - (query.end - query.top));
  }
  return function.finish(tally);
}

}  // namespace quern::formula
