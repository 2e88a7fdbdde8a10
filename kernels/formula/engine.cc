#include "kernels/formula/engine.h"

#include <algorithm>

#include "kernels/formula/evaluator.h"

namespace quern::formula {
namespace {

// Longer formulas take longer to compile than the host takes to compute them.
constexpr size_t kMaxKernelNodes = 400;

constexpr uint32_t kCheckpointVersion = 1;

// The work of one row, in units of about one vectorised operation.
double RowCost(const Formula& formula, absl::FunctionRef<double(const Area&)> columns_in) {
  double cost = 0;
  for (const Node& node : formula.nodes) {
    if (IsFixedAggregate(node)) continue;
    cost += 1;
    for (const Node::Argument& argument : node.arguments) {
      if (argument.range) cost += 100 * columns_in(*argument.range);
    }
  }
  return std::max(cost, 1.0);
}

}  // namespace

class Engine::EvaluateTask final : public TaskFor<Results> {
 public:
  EvaluateTask(Engine& engine, Sheet sheet, std::vector<Formula> formulas,
               std::vector<Stage> stages)
      : engine_(engine),
        sheet_(std::move(sheet)),
        formulas_(std::move(formulas)),
        stages_(std::move(stages)),
        host_reasons_(formulas_.size()) {}

  absl::Status RunSlice() override {
    Plan& plan = plans_[next_stage_];
    if (next_row_ == 0) RETURN_IF_ERROR(plan.evaluator->Start());
    if (next_row_ < sheet_.rows) {
      RETURN_IF_ERROR(plan.pacer->Run([&](double budget) -> absl::StatusOr<double> {
        const auto rows =
            static_cast<int64_t>(PiecesWithin(budget, plan.row_cost, sheet_.rows - next_row_));
        RETURN_IF_ERROR(plan.evaluator->Run(next_row_, next_row_ + rows));
        next_row_ += rows;
        return rows * plan.row_cost;
      }));
    }
    if (next_row_ == sheet_.rows) {
      std::exchange(plan.evaluator, nullptr)->Finish();
      ++next_stage_;
      next_row_ = 0;
    }
    return absl::OkStatus();
  }

  bool done() const override { return next_stage_ == stages_.size(); }

  double progress() const override {
    return (next_stage_ + static_cast<double>(next_row_) / std::max<int64_t>(1, sheet_.rows)) /
           stages_.size();
  }

  // Holds the columns of the stages that are finished.
  absl::Status Save(ArchiveWriter& checkpoint) const override {
    checkpoint.PutVersion(kCheckpointVersion);
    checkpoint.Put(uint64_t{next_stage_});
    sheet_.texts->Save(checkpoint);
    for (const int column : ColumnsOfStagesBefore(next_stage_)) {
      RETURN_IF_ERROR(sheet_.columns.at(column).cells->Save(checkpoint));
    }
    return absl::OkStatus();
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("formula checkpoint", kCheckpointVersion);
    const auto finished = checkpoint.Get<uint64_t>();
    const std::vector<std::string> texts = TextPool::Load(checkpoint);
    std::map<int, SheetColumn> columns = sheet_.columns;
    for (const int column : ColumnsOfStagesBefore(finished)) {
      ASSIGN_OR_RETURN(columns.at(column).cells, ResidentData::Load(checkpoint));
    }
    RETURN_IF_ERROR(checkpoint.status());
    for (const std::string& text : texts) sheet_.texts->Add(text);
    sheet_.columns = std::move(columns);
    next_stage_ = finished;
    return absl::OkStatus();
  }

  Results TakeResult() override {
    Results results{.host_reasons = std::move(host_reasons_)};
    for (const Formula& formula : formulas_) {
      const SheetColumn& column = sheet_.columns.at(formula.column);
      results.columns.push_back({column.cells, column.content,
                                 column.content == Content::kAny ? sheet_.texts : nullptr,
                                 Value::Text(ColumnName(formula.column))});
    }
    return results;
  }

 private:
  struct Plan {
    std::unique_ptr<Evaluator> evaluator;
    SlicePacer* pacer = nullptr;
    double row_cost = 0;
  };

  absl::Status PrepareMore() override {
    ASSIGN_OR_RETURN(plans_.emplace_back(), PlanStage(stages_[plans_.size()]));
    return absl::OkStatus();
  }

  bool prepared() const override { return plans_.size() == stages_.size(); }

  std::vector<int> ColumnsOfStagesBefore(size_t end) const {
    std::vector<int> columns;
    for (const Stage& stage : std::span(stages_).first(end)) {
      for (const size_t index : stage.formulas) columns.push_back(formulas_[index].column);
    }
    return columns;
  }

  absl::StatusOr<Plan> PlanStage(const Stage& stage) {
    constexpr double kSerialCost = 30;  // Neither vectors nor threads help.
    const Formula& leader = formulas_[stage.formulas.front()];
    double row_cost = 0;
    for (const size_t index : stage.formulas) {
      row_cost += RowCost(formulas_[index], [&](const Area& area) -> double {
        return std::ranges::distance(sheet_.ColumnsIn(area));
      });
    }

    const char* reason = stage.is_recurrence   ? "each row depends on the rows above it"
                         : leader.BuildsText() ? "it builds text"
                                               : nullptr;
    if (reason != nullptr) row_cost *= kSerialCost * engine_.host_.threads().size();
    if (Gpu* gpu = engine_.device_.AsGpu()) {
      if (reason == nullptr && leader.nodes.size() <= kMaxKernelNodes) {
        FormulaKernel kernel = GenerateKernel(sheet_, leader);
        if (kernel.parameters.size() <= kMaxKernelParameters) {
          ASSIGN_OR_RETURN(auto evaluator,
                           MakeGpuEvaluator(*gpu, sheet_, leader, std::move(kernel)));
          return Plan{std::move(evaluator), &engine_.gpu_pacer_, row_cost};
        }
      }
      for (const size_t index : stage.formulas) {
        host_reasons_[index] = reason != nullptr ? reason : "it is too large for one kernel";
      }
    }
    return Plan{MakeCpuEvaluator(engine_.host_, sheet_, formulas_, stage), &engine_.host_pacer_,
                row_cost};
  }

  Engine& engine_;
  Sheet sheet_;
  const std::vector<Formula> formulas_;
  const std::vector<Stage> stages_;
  std::vector<std::string> host_reasons_;
  std::vector<Plan> plans_;

  size_t next_stage_ = 0;
  int64_t next_row_ = 0;
};

Engine::Engine(Device& device, Cpu& host)
    : device_(device),
      host_(host),
      gpu_pacer_(1e6 * device.info().compute_units),
      host_pacer_(1e6 * host.info().compute_units) {}

Demand Engine::Estimate(const Table& table, std::span<const Formula> formulas) const {
  const bool is_gpu = device_.AsGpu() != nullptr;
  const double rows = table.rows();
  const double column_bytes = rows * sizeof(double);
  const double all_columns = table.columns.size() + formulas.size();
  Demand demand{.width = std::max(1.0, rows / (is_gpu ? 1024 : 8192)),
                .launches = 4.0 * formulas.size(),
                // Pyramids over ranges take up to about as much as one more column.
                .device_bytes = (formulas.size() + 1) * column_bytes,
                .checkpoint_bytes = formulas.size() * column_bytes};
  for (const Formula& formula : formulas) {
    if (formula.BuildsText()) {  // The host does it, whatever the device.
      demand.copied_bytes += 2 * column_bytes;
      continue;
    }
    demand.double_operations +=
        (is_gpu ? 7 : 20) * rows * RowCost(formula, [&](const Area& area) {
          return std::min<double>(area.last_column - area.first_column + 1, all_columns);
        });
  }
  for (const int index : InputColumns(table, formulas)) {
    demand.AddInput(*table.columns[index].cells, device_);
  }
  return demand;
}

absl::StatusOr<std::unique_ptr<TaskFor<Results>>> Engine::Evaluate(const Table& table,
                                                                   std::vector<Formula> formulas) {
  ASSIGN_OR_RETURN(std::vector<Stage> stages, Schedule(formulas));
  ASSIGN_OR_RETURN(Sheet sheet, Sheet::Create(table, formulas, stages));
  return std::make_unique<EvaluateTask>(*this, std::move(sheet), std::move(formulas),
                                        std::move(stages));
}

}  // namespace quern::formula
