#include "kernels/arrays/engine.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/arrays/algorithms.h"
#include "kernels/arrays/operations.h"

namespace quern::arrays {
namespace {

constexpr uint32_t kCheckpointVersion = 1;

// Assumed of every column, so that one kernel serves whether or not it turns out to be all numbers.
constexpr formula::Content kUsualContent = formula::Content::kMostlyNumbers;

class ScriptTask final : public TaskFor<std::vector<Array>> {
 public:
  ScriptTask(Primitives& primitives, formula::Engine& formulas, Script script)
      : primitives_(primitives),
        formulas_(formulas),
        script_(std::move(script)),
        arrays_(script_.inputs().begin(), script_.inputs().end()) {
    arrays_.resize(script_.slots().size());
  }

  absl::Status RunSlice() override {
    const Step& step = script_.steps()[next_step_];
    absl::Status status = Advance(step);
    status.Update(primitives_.Finish());
    return status.ok() ? status : WithContext(status, absl::StrCat("in ", Quote(step.text)));
  }

  bool done() const override { return next_step_ == script_.steps().size(); }

  double progress() const override {
    if (done()) return 1;
    return (next_step_ + (evaluation_ ? evaluation_->progress() : 0)) / script_.steps().size();
  }

  // Holds the arrays that the finished steps made and that are still needed.
  absl::Status Save(ArchiveWriter& checkpoint) const override {
    checkpoint.PutVersion(kCheckpointVersion);
    checkpoint.Put(next_step_);
    for (const Array& array : std::span(arrays_).subspan(script_.inputs().size())) {
      checkpoint.Put(array.data != nullptr);
      if (array.data != nullptr) RETURN_IF_ERROR(array.Save(checkpoint));
    }
    return absl::OkStatus();
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("array checkpoint", kCheckpointVersion);
    const auto next_step = checkpoint.Get<uint64_t>();
    std::vector<Array> arrays = arrays_;
    for (Array& array : std::span(arrays).subspan(script_.inputs().size())) {
      if (!checkpoint.Get<bool>()) continue;
      ASSIGN_OR_RETURN(array, Array::Load(checkpoint));
    }
    RETURN_IF_ERROR(checkpoint.status());
    arrays_ = std::move(arrays);
    next_step_ = next_to_prepare_ = next_step;
    return absl::OkStatus();
  }

  std::vector<Array> TakeResult() override {
    std::vector<Array> results;
    for (const size_t slot : script_.results()) results.push_back(arrays_[slot]);
    return results;
  }

 private:
  absl::Status PrepareMore() override {
    if (prepared()) return absl::OkStatus();
    const Step& step = script_.steps()[next_to_prepare_++];
    RETURN_IF_ERROR(primitives_.PrepareMaps());
    // Compiles the formula by preparing it on one dummy row. The kernel does not depend on the
    // cells, and stays cached.
    if (step.formula) {
      ASSIGN_OR_RETURN(HostBuffer cell, HostBuffer::Allocate(sizeof(double)));
      const formula::Column column{std::make_shared<ResidentData>(std::move(cell)), kUsualContent};
      ASSIGN_OR_RETURN(const auto dummy_run,
                       formulas_.Evaluate({{step.columns.size(), column}, 1}, {*step.formula}));
      RETURN_IF_ERROR(dummy_run->Prepare());
    }
    if (step.operation->prepare == nullptr) return absl::OkStatus();
    std::vector<int> types;
    types.reserve(step.inputs.size());
    for (const size_t slot : step.inputs) types.push_back(script_.slots()[slot].type);
    return step.operation->prepare(primitives_, step, types);
  }

  bool prepared() const override { return next_to_prepare_ == script_.steps().size(); }

  absl::Status StartFormula(const Step& step) {
    formula::Table table{.first_row = 1};
    for (const size_t slot : step.columns) {
      const size_t first = step.inputs.empty() ? step.columns[0] : step.inputs[0];
      RETURN_IF_ERROR(CheckSameLength(arrays_[first], arrays_[slot]));
      ASSIGN_OR_RETURN(ArrayAsCells cells, AsCells(primitives_, arrays_[slot]));
      if (cells.first_infinity && step.operation->takes_condition()) {
        return InvalidInput("array", absl::StrCat("element ", *cells.first_infinity,
                                                  " is infinite, which a formula cannot compare"));
      }
      cells.column.content = std::max(cells.column.content, kUsualContent);
      table.columns.push_back(std::move(cells.column));
    }
    // The formula may run on the host, and read the arrays from there.
    RETURN_IF_ERROR(primitives_.Finish());
    ASSIGN_OR_RETURN(evaluation_, formulas_.Evaluate(table, {*step.formula}));
    return evaluation_->Prepare();
  }

  absl::Status Advance(const Step& step) {
    Invocation call{primitives_, step};
    for (const size_t slot : step.inputs) call.in.push_back(arrays_[slot]);
    if (step.formula) {
      if (evaluation_ == nullptr) RETURN_IF_ERROR(StartFormula(step));
      RETURN_IF_ERROR(evaluation_->RunSlice());
      if (!evaluation_->done()) return absl::OkStatus();
      const formula::Column cells = std::exchange(evaluation_, nullptr)->TakeResult().columns[0];
      ASSIGN_OR_RETURN(call.in.emplace_back(),
                       FromCells(primitives_, cells, step.operation->takes_condition()));
    }
    ASSIGN_OR_RETURN(std::vector<Array> results, step.operation->run(call));
    for (size_t i = 0; i < results.size(); ++i) {
      const ResultSpec& kind = step.operation->results[i];
      if (kind.only_rearranges) results[i].cells = call.in[kind.type == ShapeSource::kSecond].cells;
      arrays_[step.outputs[i]] = std::move(results[i]);
    }
    ++next_step_;
    for (const std::vector<size_t>* slots : {&step.inputs, &step.columns, &step.outputs}) {
      for (const size_t slot : *slots) {
        if (script_.slots()[slot].steps_needed <= next_step_) arrays_[slot].data = nullptr;
      }
    }
    return absl::OkStatus();
  }

  Primitives& primitives_;
  formula::Engine& formulas_;
  const Script script_;
  std::vector<Array> arrays_;  // By slot; without data if not yet made or no longer needed.
  uint64_t next_to_prepare_ = 0;
  uint64_t next_step_ = 0;
  std::unique_ptr<TaskFor<formula::Results>> evaluation_;  // The running formula, if any.
};

double BytesOf(const Slot& slot) {
  return static_cast<double>(slot.max_length) * SizeOf(slot.type);
}

}  // namespace

Engine::Engine(Device& device, Cpu& host)
    : device_(device), primitives_(MakePrimitives(device)), formulas_(device, host) {}

ResourceEstimate Engine::Estimate(const Script& script) const {
  const std::vector<Slot>& slots = script.slots();
  ResourceEstimate estimate{
      .launches = 4.0 * script.steps().size(),
      .advice = "split the work into several calls, or the arrays into slices"};
  double held = 0;
  for (size_t i = 0; i < script.steps().size(); ++i) {
    const Step& step = script.steps()[i];
    double elements = 0, made = 0, freed = 0;
    std::set<size_t> touched(step.inputs.begin(), step.inputs.end());
    touched.insert(step.columns.begin(), step.columns.end());
    touched.insert(step.outputs.begin(), step.outputs.end());
    for (const size_t slot : touched) {
      elements = std::max<double>(elements, slots[slot].max_length);
      if (slot >= step.outputs[0]) made += BytesOf(slots[slot]);
      if (slot >= script.inputs().size() && slots[slot].steps_needed == i + 1)
        freed += BytesOf(slots[slot]);
    }
    const double scratch = step.operation->scratch_bytes() + sizeof(double) * step.columns.size();
    const double check = step.inputs.empty() ? 0
                                             : step.operation->check_bytes(
                                                   step, slots[step.inputs.back()].type, elements);
    estimate.device_bytes =
        std::max(estimate.device_bytes, held + made + scratch * elements + check);
    held += made - freed;
    estimate.checkpoint_bytes = std::max(estimate.checkpoint_bytes, held);
    // These algorithms are bound by memory, and each byte takes about as long as this many
    // operations.
    estimate.integer_operations += (device_.AsGpu() ? 5 : 10) * (16 + 2 * scratch) * elements;
  }
  for (size_t slot = 0; slot < script.inputs().size(); ++slot) {
    if (slots[slot].steps_needed > 0) estimate.AddInput(*script.inputs()[slot].data, device_);
  }
  return estimate;
}

absl::StatusOr<std::unique_ptr<TaskFor<std::vector<Array>>>> Engine::Run(Script script) {
  if (script.steps().empty()) return InvalidInput("request", "it has no steps");
  return std::make_unique<ScriptTask>(*primitives_, formulas_, std::move(script));
}

absl::StatusOr<formula::Column> AsColumn(const Array& array, Cpu& host) {
  Gpu* gpu = array.data->SomeGpu();
  const std::unique_ptr<Primitives> primitives =
      MakePrimitives(gpu != nullptr ? static_cast<Device&>(*gpu) : host);
  ASSIGN_OR_RETURN(ArrayAsCells cells, AsCells(*primitives, array));
  RETURN_IF_ERROR(primitives->Finish());
  return std::move(cells.column);
}

}  // namespace quern::arrays
