#include "kernels/formula/recalculation.h"

#include <algorithm>
#include <chrono>

#include "base/work_context.h"
#include "kernels/formula/fillers/cpu_filler.h"
#include "kernels/formula/fillers/gpu_filler.h"

namespace quern::formula {
namespace {

using enum Placement::Way;

constexpr uint32_t kCheckpointVersion = 1;

// A workbook may have very many small groups. A filler's set-up goes with the size of the columns
// that it reads, whereas the interpreter shares its indexes between groups.
constexpr int64_t kMinFilledRows = 32;
constexpr int64_t kMaxReadCellsPerRow = 256;
constexpr int64_t kMinKernelRows = 10'000;

constexpr const char* kTooFewRows = "it has too few rows to gain from more";

bool IsInTable(const Grid& grid) { return grid.sheet_names.empty(); }

}  // namespace

Recalculation::Recalculation(Processors& processors, Grid grid, bool waits_for_kernels)
    : processors_(processors),
      grid_(std::move(grid)),
      waits_for_kernels_(waits_for_kernels),
      turns_(Schedule(grid_)),
      placements_(grid_.groups.size()) {
  for (const Turn& turn : turns_) cells_ += static_cast<double>(grid_.groups[turn.group].rows());
  for (size_t index = 0; index < grid_.groups.size(); ++index) {
    if (grid_.groups[index].rows() <= 0) placements_[index] = {kInterpreter, "it has no rows"};
  }
}

absl::Status Recalculation::PrepareMore() {
  while (!prepared()) {
    ASSIGN_OR_RETURN(fillings_.emplace_back(), Prepare(turns_[fillings_.size()]));
    if (fillings_.back() != nullptr) break;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Recalculation::Filling>> Recalculation::Prepare(const Turn& turn) {
  YieldAfter();
  const Group& group = grid_.groups[turn.group];
  Placement& placement = placements_[turn.group];
  if (!HasPending(group)) return nullptr;
  if (turn.is_recurrent || !IsWorthFilling(group)) {
    placement = {kInterpreter, turn.is_recurrent ? "its rows depend on each other" : kTooFewRows};
    return nullptr;
  }
  std::variant<Plan, std::string_view> plan = PlanFor(grid_, group);
  if (const auto* reason = std::get_if<std::string_view>(&plan)) {
    placement = {kInterpreter, std::string(*reason)};
    return nullptr;
  }
  auto filling = std::make_unique<Filling>(std::get<Plan>(std::move(plan)));
  placement = {kVectors, processors_.gpu != nullptr ? kTooFewRows : ""};
  if (processors_.gpu != nullptr && (IsInTable(grid_) || group.rows() >= kMinKernelRows)) {
    ASSIGN_OR_RETURN(auto made, MakeGpuFiller(*processors_.gpu, processors_.host, grid_,
                                              filling->plan, waits_for_kernels_));
    if (auto* filler = std::get_if<std::unique_ptr<Filler>>(&made)) {
      placement = {kGpu};
      filling->filler = std::move(*filler);
      filling->pacer = &processors_.gpu_pacer;
      return filling;
    }
    placement.reason = std::get<std::string_view>(made);
  }
  filling->filler = MakeCpuFiller(processors_.host, grid_, filling->plan);
  filling->pacer = &processors_.host_pacer;
  return filling;
}

bool Recalculation::HasPending(const Group& group) const {
  return grid_.columns.at(group.formula.place)
      .pending.FirstIn(group.first_row(), group.last_row)
      .has_value();
}

bool Recalculation::IsWorthFilling(const Group& group) {
  if (IsInTable(grid_)) return true;
  if (group.rows() < kMinFilledRows) return false;
  int64_t longest = 0;
  for (const Area& area : group.formula.References()) {
    for (const auto& [id, column] : grid_.ColumnsIn(area))
      longest = std::max(longest, column.length());
  }
  return longest <= group.rows() * kMaxReadCellsPerRow;
}

bool Recalculation::IsReadyToFill(const Group& group) {
  Reader& reader = resolver_.interpreter().reader();
  for (const Area& area : group.formula.References()) reader.Require(group.Reach(area));
  return !reader.TakeObstacle() &&
         grid_.columns.at(group.formula.place).pending.HasAll(group.first_row(), group.last_row);
}

absl::Status Recalculation::RunSlice() {
  // One step may take a whole slice, so only short ones are followed by more.
  const auto deadline = std::chrono::steady_clock::now() + SlicePacer::kSliceDuration / 4;
  while (next_turn_ < turns_.size()) {
    RETURN_IF_ERROR(Step());
    if (next_turn_ < turns_.size() && std::chrono::steady_clock::now() > deadline)
      return absl::OkStatus();
  }
  for (auto& [id, column] : grid_.columns) RETURN_IF_ERROR(column.Snapshot().status());
  is_done_ = true;
  return absl::OkStatus();
}

absl::Status Recalculation::Step() {
  const Group& group = grid_.groups[turns_[next_turn_].group];
  Placement& placement = placements_[turns_[next_turn_].group];
  std::unique_ptr<Filling>& filling = fillings_[next_turn_];
  if (!HasPending(group)) {
    filling = nullptr;
    resolver_.interpreter().Forget(group);
    finished_cells_ += static_cast<double>(group.rows());
    ++next_turn_;
    return absl::OkStatus();
  }
  if (filling != nullptr && !filling->is_started) {
    ASSIGN_OR_RETURN(filling->is_started, Start(*filling));
    if (!filling->is_started) {
      placement = {kInterpreter, "some of the cells that it reads had no value yet"};
      filling = nullptr;
    }
  }
  if (filling == nullptr) return resolver_.Advance(group);

  const Plan& plan = filling->plan;
  RETURN_IF_ERROR(filling->pacer->Run([&](double budget) -> absl::StatusOr<double> {
    const auto rows =
        static_cast<int64_t>(PiecesWithin(budget, plan.row_cost, plan.length() - filling->next));
    RETURN_IF_ERROR(filling->filler->Run(filling->next, filling->next + rows));
    filling->next += rows;
    return static_cast<double>(rows) * plan.row_cost;
  }));
  return filling->next < plan.length() ? absl::OkStatus()
                                       : Finish(*std::exchange(filling, nullptr), placement);
}

absl::StatusOr<bool> Recalculation::Start(Filling& filling) {
  const Group& group = *filling.plan.group;
  if (!IsReadyToFill(group)) return false;
  Interpreter& interpreter = resolver_.interpreter();
  std::vector<double> constants(filling.plan.steps.size());
  for (size_t node = 0; node < constants.size(); ++node) {
    if (filling.plan.steps[node].kind != Step::Kind::kConstant) continue;
    constants[node] = interpreter.Evaluate(group, node, group.first_row());
    RETURN_IF_ERROR(interpreter.reader().status());
    if (interpreter.reader().TakeObstacle()) return false;
  }
  RETURN_IF_ERROR(filling.filler->Start(constants));
  return true;
}

absl::Status Recalculation::Finish(Filling& filling, Placement& placement) {
  const Plan& plan = filling.plan;
  const Group& group = *plan.group;
  GridColumn& column = grid_.columns.at(group.formula.place);
  ASSIGN_OR_RETURN(const Filler::Filled filled, filling.filler->Finish());
  column.pending.Remove(group.first_row(), group.last_row);
  if (plan.is_whole_column) {
    column.Replace(filled.cells);
    if (!filled.has_unsettled) return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::span<const double> results, filled.cells->OnHost<double>());
  ASSIGN_OR_RETURN(const std::span<double> cells, column.Edit());
  for (int64_t row = group.first_row(); row <= group.last_row; ++row) {
    const double result = cells[row - column.start()] = results[row - plan.base_row];
    if (is_blank(result)) column.pending.Add(row, row);
  }
  if (filled.has_unsettled)
    placement.reason =
        "the interpreter took the rows that search by pattern, by comparison or for a whole line";
  return absl::OkStatus();
}

double Recalculation::progress() const {
  if (is_done_ || cells_ == 0) return is_done_ ? 1 : 0;
  double cells = finished_cells_;
  if (next_turn_ < fillings_.size()) {
    // Half for the filler, and half for what it leaves.
    const Group& group = grid_.groups[turns_[next_turn_].group];
    const Filling* filling = fillings_[next_turn_].get();
    const int64_t next_row = grid_.columns.at(group.formula.place)
                                 .pending.FirstIn(group.first_row(), group.last_row)
                                 .value_or(group.last_row + 1);
    const double interpreted =
        static_cast<double>(next_row - group.first_row()) / static_cast<double>(group.rows());
    const double share =
        filling != nullptr
            ? static_cast<double>(filling->next) / static_cast<double>(filling->plan.length()) / 2
        : placements_[turns_[next_turn_].group].way == kInterpreter ? interpreted
                                                                    : (1 + interpreted) / 2;
    cells += share * static_cast<double>(group.rows());
  }
  return cells / cells_;
}

absl::Status Recalculation::Save(ArchiveWriter& checkpoint) const {
  checkpoint.PutVersion(kCheckpointVersion);
  checkpoint.Put(is_done_);
  for (const Placement& placement : placements_) {
    checkpoint.Put(placement.way);
    checkpoint.PutArray(placement.reason);
  }
  return grid_.Save(checkpoint);
}

absl::Status Recalculation::Restore(ArchiveReader& checkpoint) {
  checkpoint.GetVersion("formula checkpoint", kCheckpointVersion);
  const bool was_done = checkpoint.Get<bool>();
  std::vector<Placement> placements(placements_.size());
  for (Placement& placement : placements)
    placement = {checkpoint.Get<Placement::Way>(), LoadText(checkpoint)};
  RETURN_IF_ERROR(grid_.Restore(checkpoint));
  placements_ = std::move(placements);
  is_done_ = was_done;
  return absl::OkStatus();
}

}  // namespace quern::formula
