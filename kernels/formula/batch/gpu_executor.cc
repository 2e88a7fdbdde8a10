#include "kernels/formula/batch/gpu_executor.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "kernels/formula/batch/fill_down_source.h"
#include "kernels/formula/batch/gpu_key_table.h"
#include "kernels/formula/batch/gpu_window.h"
#include "kernels/formula/batch/host_tables.h"
#include "kernels/formula/batch/kernel_generator.h"
#include "kernels/formula/functions/core_source.h"
#include "kernels/formula/functions/library_source.h"

namespace quern::formula {
namespace {

using enum Step::Kind;

constexpr size_t kThreads = 256;
// Each thread takes many rows, because it computes the formula's fixed aggregates once for them
// all. With fewer blocks than this, the last to finish would leave much of the device idle.
constexpr size_t kBlocksPerComputeUnit = 128;
// Long enough to load a program from the disk cache.
constexpr absl::Duration kCompileWait = absl::Milliseconds(20);

double ExactReciprocal(double x) {
  int exponent = 0;
  return std::abs(std::frexp(x, &exponent)) == 0.5 && std::isnormal(1 / x) ? 1 / x : 0;
}

class GpuExecutor final : public BatchExecutor {
 public:
  GpuExecutor(Gpu& gpu, Cpu& host, Grid& grid, const BatchPlan& plan, FormulaKernel kernel)
      : gpu_(gpu), host_(host), grid_(grid), plan_(plan), kernel_(std::move(kernel)) {}

  // Returns whether every program is ready.
  absl::StatusOr<bool> Compile(bool waits) {
    std::vector<std::pair<ProgramSource, std::shared_ptr<Program>*>> wanted;
    if (!is_one_window()) {
      wanted.push_back({{absl::StrCat(kCoreSource, kernel_.needs_library ? kLibrarySource : "",
                                      kernel_.source, kFillDownSource)},
                        &fill_down_});
    }
    for (size_t index = 0; index < plan_.steps.size(); ++index) {
      if (std::optional<ProgramSource> source = HelperSource(index))
        wanted.emplace_back(*std::move(source), &helpers_[index]);
    }
    const absl::Time deadline = absl::Now() + kCompileWait;
    for (const auto& [source, program] : wanted) {
      ASSIGN_OR_RETURN(
          *program, waits ? gpu_.programs().Get(source) : gpu_.programs().GetBy(deadline, source));
    }
    return std::ranges::all_of(wanted, [](const auto& each) { return *each.second != nullptr; });
  }

  absl::Status Start(std::span<const double> constants) override {
    ASSIGN_OR_RETURN(results_, gpu_.Allocate(plan_.length() * sizeof(double)));
    RETURN_IF_ERROR(BuildAggregateTrees());
    RETURN_IF_ERROR(gpu_.stream().Write(std::vector<double>(start(), blank()), results_));
    if (is_one_window()) return absl::OkStatus();

    ASSIGN_OR_RETURN(texts_,
                     gpu_.Upload(plan_.reads_text ? grid_.texts->AnalyzeAll(plan_.orders_text)
                                                  : std::span<const TextInfo>()));
    ASSIGN_OR_RETURN(has_deferred_, gpu_.Allocate(sizeof(u32)));
    if (plan_.may_defer) RETURN_IF_ERROR(gpu_.stream().Zero(has_deferred_));
    arguments_ = {results_, int64_t{0}, int64_t{0}, texts_, has_deferred_};
    const absl::Overload add{
        [&](double number) { return Add(number); }, [&](int64_t number) { return Add(number); },
        [&](const ColumnId& id) {
          const absl::StatusOr<const Buffer*> cells = inputs_.Cells(id);
          return cells.ok() ? Add(**cells) : cells.status();
        },
        [&](const TermSource& source) { return Add(trees_.at(source)); },
        [&](const StepArgument& argument) { return AddStepArgument(argument, constants); }};
    for (const FormulaKernel::Parameter& parameter : kernel_.parameters)
      RETURN_IF_ERROR(std::visit(add, parameter));
    return absl::OkStatus();
  }

  absl::Status Run(int64_t first, int64_t end) override {
    first = std::max(first, start());
    if (first >= end) return absl::OkStatus();
    if (is_one_window()) {
      RETURN_IF_ERROR(RunWindow(plan_.steps.size() - 1, first, end, results_));
      return gpu_.stream().Synchronize();
    }
    for (const auto& [index, results] : windows_)
      RETURN_IF_ERROR(RunWindow(index, first, end, results));
    arguments_[1] = first;
    arguments_[2] = end;
    const size_t blocks = std::min(DivideRoundingUp<size_t>(end - first, kThreads),
                                   kBlocksPerComputeUnit * gpu_.info().compute_units);
    RETURN_IF_ERROR(gpu_.stream().Launch(*fill_down_, "fill_down",
                                         {.blocks = blocks, .threads = kThreads}, arguments_));
    return gpu_.stream().Synchronize();
  }

  absl::StatusOr<Output> Finish() override {
    u32 has_deferred = 0;
    if (plan_.may_defer)
      RETURN_IF_ERROR(gpu_.stream().Read(has_deferred_, std::span(&has_deferred, 1)));
    return Output{std::make_shared<const ResidentData>(gpu_, std::move(results_),
                                                       plan_.length() * sizeof(double)),
                  has_deferred != 0};
  }

 private:
  bool is_one_window() const { return plan_.steps.back().kind == kWindow; }
  int64_t start() const { return plan_.group->first_row() - plan_.base_row; }

  std::optional<ProgramSource> HelperSource(size_t index) const {
    const Step& step = plan_.steps[index];
    const Function* function = plan_.node(index).function;
    if (step.kind == kHashLookup || step.kind == kGroupBy) return KeyTableSource(step, *function);
    if (step.kind == kWindow || std::ranges::any_of(step.terms, &Term::needs_tree))
      return WindowSource(*function);
    return std::nullopt;
  }

  absl::Status BuildAggregateTrees() {
    for (const auto& [index, program] : helpers_) {
      for (const Term& term : plan_.steps[index].terms) {
        if (!term.needs_tree || trees_.contains(term.source)) continue;
        ASSIGN_OR_RETURN(trees_[term.source], BuildAggregateTree(inputs_, *program, term.source));
      }
    }
    return absl::OkStatus();
  }

  absl::Status RunWindow(size_t index, int64_t first, int64_t end, const Buffer& results) {
    const Term& term = plan_.steps[index].terms.front();
    return ComputeWindows(inputs_, *helpers_.at(index), term,
                          term.needs_tree ? &trees_.at(term.source) : nullptr, plan_.base_row,
                          first, end, results);
  }

  absl::Status Add(const auto&... arguments) {
    (arguments_.emplace_back(arguments), ...);
    return absl::OkStatus();
  }

  absl::Status AddStepArgument(const StepArgument& argument, std::span<const double> constants) {
    switch (argument.kind) {
      case StepArgument::Kind::kConstant:
        return Add(constants[argument.step]);
      case StepArgument::Kind::kReciprocal:
        return Add(ExactReciprocal(constants[argument.step]));
      case StepArgument::Kind::kWindow: {
        ASSIGN_OR_RETURN(windows_[argument.step], gpu_.Allocate(plan_.length() * sizeof(double)));
        return Add(windows_[argument.step]);
      }
      case StepArgument::Kind::kKeyTable: {
        ASSIGN_OR_RETURN(GpuKeyTable table, KeyTableFor(argument.step, constants));
        return Add(tables_.emplace_back(std::move(table.entries)), table.mask);
      }
      case StepArgument::Kind::kSorted:
        break;
    }
    ASSIGN_OR_RETURN(const SortedNumbers sorted,
                     SortNumbers(grid_, plan_.steps[argument.step].area.At(0)));
    ASSIGN_OR_RETURN(tables_.emplace_back(), gpu_.Upload(sorted.numbers));
    return Add(tables_.back(), std::ssize(sorted.numbers), sorted.first_error);
  }

  absl::StatusOr<GpuKeyTable> KeyTableFor(size_t index, std::span<const double> constants) {
    const Step& step = plan_.steps[index];
    if (helpers_.contains(index)) {
      ASSIGN_OR_RETURN(std::optional<GpuKeyTable> table,
                       BuildKeyTable(inputs_, *helpers_.at(index), step, texts_));
      if (table) return *std::move(table);
    }
    ASSIGN_OR_RETURN(const KeyTable table, BuildKeyTable(grid_, host_.threads(), step, constants,
                                                         *plan_.node(index).function));
    ASSIGN_OR_RETURN(Buffer entries, gpu_.Upload(table.entries));
    return GpuKeyTable{std::move(entries), table.mask()};
  }

  Gpu& gpu_;
  Cpu& host_;
  Grid& grid_;
  const BatchPlan& plan_;
  const FormulaKernel kernel_;
  std::shared_ptr<Program> fill_down_;
  std::map<size_t, std::shared_ptr<Program>> helpers_;  // This and `windows_` are keyed by step.

  GpuInputs inputs_{gpu_, grid_};
  Buffer results_, texts_, has_deferred_;
  std::map<TermSource, Buffer> trees_;
  std::map<size_t, Buffer> windows_;
  std::deque<Buffer> tables_;
  KernelArguments arguments_;
};

}  // namespace

absl::StatusOr<std::variant<std::unique_ptr<BatchExecutor>, std::string_view>> MakeGpuExecutor(
    Gpu& gpu, Cpu& host, Grid& grid, const BatchPlan& plan, bool waits) {
  // One thread computes a whole row and a launch cannot be interrupted, so a row must be short.
  constexpr double kMaxRowCost = 1e6;
  if (plan.row_cost > kMaxRowCost) return std::string_view("one row would hold the GPU too long");
  std::optional<FormulaKernel> kernel = GenerateKernel(grid, plan);
  if (!kernel) return std::string_view("it is too large for one kernel");
  auto executor = std::make_unique<GpuExecutor>(gpu, host, grid, plan, *std::move(kernel));
  ASSIGN_OR_RETURN(const bool is_ready, executor->Compile(waits));
  if (!is_ready) return std::string_view("its kernel is still compiling");
  return std::unique_ptr<BatchExecutor>(std::move(executor));
}

}  // namespace quern::formula
