#include "kernels/collatz/scan/scan_task.h"

#include <functional>
#include <vector>

#include "kernels/collatz/scan/sweep_task.h"

namespace quern::collatz {
namespace {

constexpr uint32_t kCheckpointVersion = 1;

struct Pass {
  std::unique_ptr<Task> task;
  std::function<absl::StatusOr<ScanResult>(Task&)> take_result;
  double cost;  // Relative to the other passes, for reporting progress.
};

template <typename Result, typename Convert>
Pass PassOf(std::unique_ptr<TaskFor<Result>> task, double cost, Convert convert) {
  return {
      std::move(task),
      [convert](Task& done) { return convert(static_cast<TaskFor<Result>&>(done).TakeResult()); },
      cost};
}

// Runs its passes one after another.
class ScanTask final : public TaskFor<ScanResult> {
 public:
  explicit ScanTask(std::vector<Pass> passes) : passes_(std::move(passes)) {}

  absl::Status RunSlice() override {
    const Pass& pass = passes_[current_];
    RETURN_IF_ERROR(pass.task->RunSlice());
    if (!pass.task->done()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const ScanResult found, pass.take_result(*pass.task));
    result_.Merge(found);
    ++current_;
    return absl::OkStatus();
  }

  bool done() const override { return current_ == passes_.size(); }

  double progress() const override {
    double finished = 0, all = 0;
    for (size_t i = 0; i < passes_.size(); ++i) {
      finished += passes_[i].cost * (i < current_ ? 1 : passes_[i].task->progress());
      all += passes_[i].cost;
    }
    return finished / all;
  }

  absl::Status Save(ArchiveWriter& checkpoint) const override {
    checkpoint.PutVersion(kCheckpointVersion);
    checkpoint.Put(current_);
    for (const Record& record : {result_.peak, result_.delay, result_.glide, result_.glide_peak,
                                 Record{0, result_.delay_sum}, Record{0, result_.glide_sum}}) {
      record.Save(checkpoint);
    }
    return done() ? absl::OkStatus() : passes_[current_].task->Save(checkpoint);
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("Collatz scan checkpoint", kCheckpointVersion);
    const auto current = checkpoint.Get<uint64_t>();
    const auto next = [&] { return Record::Load(checkpoint); };
    ScanResult result{next(), next(), next(), next(), next().value, next().value};
    RETURN_IF_ERROR(checkpoint.status());
    if (current < passes_.size()) RETURN_IF_ERROR(passes_[current].task->Restore(checkpoint));
    current_ = next_to_prepare_ = current;
    result_ = std::move(result);
    return absl::OkStatus();
  }

  ScanResult TakeResult() override { return std::move(result_); }

 private:
  absl::Status PrepareMore() override {
    return prepared() ? absl::OkStatus() : passes_[next_to_prepare_++].task->Prepare();
  }

  bool prepared() const override { return next_to_prepare_ == passes_.size(); }

  std::vector<Pass> passes_;
  uint64_t next_to_prepare_ = 0;
  uint64_t current_ = 0;
  ScanResult result_;
};

}  // namespace

std::optional<VerifyRequest> ScanRequest::verification() const {
  if (!measures.glide && !measures.glide_peak) return std::nullopt;
  return VerifyRequest{range, {sieve, kMaxStepLimit}};
}

std::vector<int> ScanRequest::sweeps() const {
  std::vector<int> kinds;
  if (measures.glide_sum) kinds.push_back(SWEEP_GLIDE);
  if (measures.peak || measures.delay || measures.delay_sum) {
    kinds.push_back(measures.peak ? SWEEP_DELAY_AND_PEAK : SWEEP_DELAY);
  }
  return kinds;
}

void ScanResult::Merge(const ScanResult& other) {
  peak.Improve(other.peak);
  delay.Improve(other.delay);
  glide.Improve(other.glide);
  glide_peak.Improve(other.glide_peak);
  delay_sum += other.delay_sum;
  glide_sum += other.glide_sum;
}

std::unique_ptr<TaskFor<ScanResult>> MakeScanTask(FilterCache& filters, SweepCache& sweeps,
                                                  Cpu& host, const ScanRequest& request) {
  std::vector<Pass> passes;
  if (const std::optional<VerifyRequest> verification = request.verification()) {
    passes.push_back(PassOf(MakeVerifyTask(filters, host, *verification), 1,
                            [](const Verification& found) -> absl::StatusOr<ScanResult> {
                              if (!found.undecided.empty()) return Undecided(found.undecided[0]);
                              return ScanResult{.glide = found.glide,
                                                .glide_peak = found.glide_peak};
                            }));
  }
  for (const int kind : request.sweeps()) {
    passes.push_back(PassOf(MakeSweepTask(sweeps, kind, request.range),
                            kind == SWEEP_GLIDE ? 16 : 256, [kind](const SweepResult& found) {
                              if (kind == SWEEP_GLIDE) return ScanResult{.glide_sum = found.sum};
                              return ScanResult{found.peak, found.delay, {}, {}, found.sum};
                            }));
  }
  return std::make_unique<ScanTask>(std::move(passes));
}

}  // namespace quern::collatz
