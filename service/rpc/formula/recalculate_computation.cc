#include "service/rpc/formula/recalculate_computation.h"

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "service/rpc/formula/cell_messages.h"

namespace quern::service {
namespace {

using formula::Grid;

constexpr double kDefaultTolerance = 1e-9;
constexpr int kDefaultListed = 100;
// With these two, a report fits the 4 MiB that clients accept by default.
constexpr int kMaxListed = 10'000;
constexpr size_t kMaxListBytes = 900'000;

template <typename Entry>
class List {
 public:
  List(google::protobuf::RepeatedPtrField<Entry>& entries, int limit)
      : entries_(entries), limit_(limit) {}

  // Null once it is full.
  Entry* Add() {
    if (entries_.size() >= limit_ || bytes_ > kMaxListBytes) return nullptr;
    if (!entries_.empty()) bytes_ += entries_.rbegin()->ByteSizeLong();
    return entries_.Add();
  }

 private:
  google::protobuf::RepeatedPtrField<Entry>& entries_;
  int limit_;
  size_t bytes_ = 0;
};

void Locate(const Grid& grid, formula::ColumnId place, int64_t top, int64_t bottom, auto& message) {
  message.set_sheet(grid.sheet_names[place.sheet]);
  const std::string first = formula::CellName(place.column, top);
  message.set_range(
      top == bottom ? first : absl::StrCat(first, ":", formula::CellName(place.column, bottom)));
}

void ListGroups(const formula::Recalculated& result, int limit, v1::RecalculateResponse& response) {
  const std::vector<formula::Group>& groups = result.grid.groups;
  response.set_group_count(std::ssize(groups));
  std::vector<size_t> largest_first(groups.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::stable_sort(largest_first, std::greater(),
                           [&](size_t index) { return groups[index].rows(); });
  List list(*response.mutable_groups(), limit);
  for (const size_t index : largest_first) {
    v1::FormulaGroup* entry = list.Add();
    if (entry == nullptr) break;
    Locate(result.grid, groups[index].formula.place, groups[index].first_row(),
           groups[index].last_row, *entry);
    ToProto(result.placements[index], *entry->mutable_placement());
  }
}

int64_t OmittedCells(const Grid& grid) {
  int64_t cells = 0;
  for (const formula::Omission& omission : grid.omissions)
    cells += omission.bottom - omission.top + 1;
  return cells;
}

void ListOmissions(const Grid& grid, int limit, v1::RecalculateResponse& response) {
  response.set_omitted_count(OmittedCells(grid));
  List list(*response.mutable_omissions(), limit);
  for (const formula::Omission& omission : grid.omissions) {
    v1::OmittedCells* entry = list.Add();
    if (entry == nullptr) break;
    Locate(grid, omission.place, omission.top, omission.bottom, *entry);
    entry->set_reason(omission.reason);
  }
}

void ListWarnings(std::span<const std::string> warnings, v1::RecalculateResponse& response) {
  const size_t listed = std::min<size_t>(warnings.size(), kDefaultListed);
  for (const std::string& warning : warnings.first(listed)) response.add_warnings(warning);
  if (warnings.size() > listed)
    response.add_warnings(absl::StrCat("and ", warnings.size() - listed, " more"));
}

}  // namespace

absl::Status RecalculateComputation::Read(const Request& request, Resources& resources) {
  if (!(request.tolerance() >= 0 && request.tolerance() < 1))
    return InvalidInput("request", "its tolerance must be from 0 to below 1");
  if (request.max_listed() < 0 || request.max_listed() > kMaxListed) {
    return InvalidInput("request", absl::StrCat("its max_listed must be from 0 to ", kMaxListed));
  }
  request_ = &request;
  ASSIGN_OR_RETURN(file_, OpenFile(resources, request.workbook(), "workbook", "workbook"));
  const auto reserve = [&](double bytes) -> absl::Status {
    ASSIGN_OR_RETURN(memory_.emplace_back(), HostMemory().Reserve(bytes));
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(
      formula::Workbook workbook,
      formula::Workbook::Read(file_.bytes, {request.seed(), request.output_extension()},
                              engines_.host().threads(), reserve));
  workbook_ = std::make_unique<formula::Workbook>(std::move(workbook));
  formula_cells_ = OmittedCells(workbook_->grid());
  for (const formula::Group& group : workbook_->grid().groups) formula_cells_ += group.rows();
  for (const auto& [device, engine] : engines_.all())
    estimates_[device] = engine.Estimate(workbook_->grid());
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Task>> RecalculateComputation::Start(const Device& device,
                                                                    Part /*part*/) {
  return engines_[device].Recalculate(std::move(workbook_->grid()),
                                      WaitsForKernels(request_->device()));
}

absl::Status RecalculateComputation::Collect(Task& task, Part /*part*/) {
  result_ = TakeResult<formula::Recalculated>(task);
  return absl::OkStatus();
}

absl::Status RecalculateComputation::Respond(Resources& resources, Message& message) {
  auto& response = static_cast<Response&>(message);
  Grid& grid = result_.grid;
  const int limit = request_->has_max_listed() ? request_->max_listed() : kDefaultListed;
  response.set_formula_count(formula_cells_);
  ListGroups(result_, limit, response);
  RETURN_IF_ERROR(workbook_->CheckLocale(grid));
  ListOmissions(grid, limit, response);
  ListWarnings(workbook_->warnings(), response);

  List changes(*response.mutable_changes(), limit);
  const auto add_change = [&](const formula::Workbook::Change& change) {
    response.set_changed_count(response.changed_count() + 1);
    v1::ChangedCell* entry = changes.Add();
    if (entry == nullptr) return;
    entry->set_sheet(grid.sheet_names[change.place.sheet]);
    entry->set_cell(formula::CellName(change.place.column, change.row));
    ToProto(formula::Value::From(change.stored, *grid.texts), *entry->mutable_stored());
    ToProto(formula::Value::From(change.fresh, *grid.texts), *entry->mutable_fresh());
  };
  RETURN_IF_ERROR(workbook_->FindChanges(
      grid, request_->has_tolerance() ? request_->tolerance() : kDefaultTolerance, add_change));
  if (request_->check_only()) return absl::OkStatus();
  if (!grid.omissions.empty() && !workbook_->can_ask_for_recalculation()) {
    response.add_warnings(
        "an .ods file cannot ask to be recalculated on opening, so the cells that kept their old "
        "values need a hard recalculation in the spreadsheet");
  }
  ASSIGN_OR_RETURN(std::string bytes, workbook_->Write(grid));
  return ReturnData(resources, std::move(bytes), *response.mutable_workbook());
}

}  // namespace quern::service
