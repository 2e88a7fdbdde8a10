#include "kernels/formula/fillers/cpu_filler.h"

#include <algorithm>
#include <atomic>

#include "base/arithmetic.h"
#include "kernels/formula/fillers/block_program.h"

namespace quern::formula {
namespace {

// Neighbouring blocks go to one thread, so that its reads run on in long streams.
constexpr int64_t kRunRows = 16 * BlockProgram::kBlockRows;

class CpuFiller final : public Filler {
 public:
  CpuFiller(Cpu& cpu, Grid& grid, const Plan& plan)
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
      if (!program_.Run(plan_.base_row + start, results, registers_[worker])) has_unsettled_ = true;
    });
    return absl::OkStatus();
  }

  absl::StatusOr<Filled> Finish() override {
    return Filled{std::make_shared<const ResidentData>(std::move(results_)), has_unsettled_};
  }

 private:
  ThreadPool& threads_;
  const Plan& plan_;
  BlockProgram program_;
  std::vector<BlockProgram::Registers> registers_;  // For each thread.
  HostBuffer results_;
  std::atomic<bool> has_unsettled_ = false;
};

}  // namespace

std::unique_ptr<Filler> MakeCpuFiller(Cpu& cpu, Grid& grid, const Plan& plan) {
  return std::make_unique<CpuFiller>(cpu, grid, plan);
}

}  // namespace quern::formula
