#include "kernels/formula/interpreter/dependency_resolver.h"

#include <chrono>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"

namespace quern::formula {
namespace {

constexpr size_t kMaxTextBytes = size_t{2} << 30;
constexpr size_t kMaxNamedCells = 10;
constexpr auto kSlice = std::chrono::milliseconds(5);

}  // namespace

absl::Status DependencyResolver::Advance(const Group& group) {
  const RowSet& pending = grid_.columns.at(group.formula.place).pending;
  const auto deadline = std::chrono::steady_clock::now() + kSlice;
  for (size_t steps = 1; steps % 8 != 0 || std::chrono::steady_clock::now() < deadline; ++steps) {
    if (!waiting_.empty()) {
      RETURN_IF_ERROR(ResolveLastWaiting());
    } else if (const std::optional<int64_t> row =
                   pending.FirstIn(group.first_row(), group.last_row)) {
      RETURN_IF_ERROR(Try({&group, *row}));
    } else {
      break;
    }
  }
  return absl::OkStatus();
}

absl::Status DependencyResolver::Try(Cell cell) {
  const Formula& formula = cell.group->formula;
  const double value = interpreter_.Evaluate(*cell.group, formula.nodes.size() - 1, cell.row);
  RETURN_IF_ERROR(interpreter_.reader().status());
  if (grid_.texts->bytes() > kMaxTextBytes) {
    return InvalidInput("formula",
                        absl::StrCat(grid_.NameOf(formula.place, formula.first_row),
                                     " builds more than ", FormatBytes(kMaxTextBytes), " of text"));
  }
  const std::optional<GridReader::MissingInput> missing = interpreter_.reader().TakeMissingInput();
  if (!missing) {
    GridColumn& column = grid_.columns.at(formula.place);
    ASSIGN_OR_RETURN(const std::span<double> cells, column.Edit());
    cells[cell.row - column.start()] = stored(value);
    column.pending.Remove(cell.row, cell.row);
  } else if (missing->is_omitted) {
    grid_.Omit({formula.place, cell.row, cell.row, OmittedIn(missing->rect)});
  } else {
    places_[{cell.group, cell.row}] = waiting_.size();
    waiting_.push_back({cell, missing->rect});
  }
  return absl::OkStatus();
}

std::string DependencyResolver::OmittedIn(const Rect& rect) {
  for (const auto& [id, column] : grid_.ColumnsIn(rect)) {
    if (!column.omitted.FirstIn(rect.top, rect.bottom)) continue;
    const std::string name = grid_.NameOf(id, 1);
    return absl::StrCat("it depends on a cell of ", name.substr(0, name.size() - 1),
                        " that was not recalculated");
  }
  return "";
}

DependencyResolver::Cell DependencyResolver::StopWaiting() {
  const Cell cell = waiting_.back().cell;
  waiting_.pop_back();
  places_.erase({cell.group, cell.row});
  return cell;
}

absl::Status DependencyResolver::ResolveLastWaiting() {
  Rect& needs = waiting_.back().needs;
  for (const auto& [id, column] : grid_.ColumnsIn(needs)) {
    const std::optional<int64_t> row = column.pending.FirstIn(needs.top, needs.bottom);
    if (!row) continue;
    needs.left = id.column;
    const Cell needed{&grid_.groups[grid_.GroupAt(id, *row)], *row};
    const auto waits = places_.find({needed.group, needed.row});
    return waits == places_.end() ? Try(needed) : BreakCycle(waits->second);
  }
  return Try(StopWaiting());
}

absl::Status DependencyResolver::BreakCycle(size_t first) {
  std::vector<std::string> names;
  for (size_t i = first; i < std::min(waiting_.size(), first + kMaxNamedCells); ++i) {
    names.push_back(grid_.NameOf(waiting_[i].cell.group->formula.place, waiting_[i].cell.row));
  }
  if (waiting_.size() - first > names.size()) names.emplace_back("...");
  const std::string reason = "circular reference through " + absl::StrJoin(names, ", ");
  if (grid_.sheet_names.empty()) return InvalidInput("formula", reason);
  while (waiting_.size() > first) {
    const Cell cell = StopWaiting();
    grid_.Omit({cell.group->formula.place, cell.row, cell.row, reason});
  }
  return absl::OkStatus();
}

}  // namespace quern::formula
