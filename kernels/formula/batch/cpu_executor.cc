#include "kernels/formula/batch/cpu_executor.h"

#include <algorithm>
#include <atomic>

#include "base/arithmetic.h"
#include "kernels/formula/batch/block_program.h"

namespace quern::formula {
namespace {

// A thread takes this many consecutive rows at a time, so that its reads are sequential.
constexpr int64_t kRunRows = 16 * BlockProgram::kBlockRows;

class CpuExecutor final : public BatchExecutor {
 public:
  CpuExecutor(Cpu& cpu, Grid& grid, const BatchPlan& plan)
      : threads_(cpu.threads()), plan_(plan), program_(grid, plan) {}

  absl::Status Start(std::span<const double> constants) override {
    ASSIGN_OR_RETURN(results_, HostBuffer::Allocate(plan_.length() * sizeof(double)));
    std::fill_n(results_.As<double>().begin(), plan_.group->first_row() - plan_.base_row, blank());
    registers_.resize(threads_.size());
    return program_.Bind(threads_, constants);
  }

  absl::Status Run(int64_t first, int64_t end) override {
    first = std::clamp(plan_.group->first_row() - plan_.base_row, first, end);
    const int64_t share = DivideRoundingUp<int64_t>(end - first, threads_.size());
    const int64_t run_rows =
        std::clamp<int64_t>(RoundUp<int64_t>(share, kVectorPadding), 1, kRunRows);
    threads_.ParallelFor(DivideRoundingUp(end - first, run_rows), [&](size_t run, size_t worker) {
      const int64_t start = first + static_cast<int64_t>(run) * run_rows;
      const std::span<double> results =
          results_.As<double>().subspan(start, std::min(run_rows, end - start));
      if (!program_.Run(plan_.base_row + start, results, registers_[worker])) has_deferred_ = true;
    });
    return absl::OkStatus();
  }

  absl::StatusOr<Output> Finish() override {
    return Output{std::make_shared<const ResidentData>(std::move(results_)), has_deferred_};
  }

 private:
  ThreadPool& threads_;
  const BatchPlan& plan_;
  BlockProgram program_;
  std::vector<BlockProgram::Registers> registers_;  // For each thread.
  HostBuffer results_;
  std::atomic<bool> has_deferred_ = false;
};

}  // namespace

std::unique_ptr<BatchExecutor> MakeCpuExecutor(Cpu& cpu, Grid& grid, const BatchPlan& plan) {
  return std::make_unique<CpuExecutor>(cpu, grid, plan);
}

}  // namespace quern::formula
