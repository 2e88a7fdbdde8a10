#include <array>
#include <span>

#include "base/arithmetic.h"
#include "kernels/collatz/scan/sweeper.h"
#include "kernels/collatz/tables/tables.h"

namespace quern::collatz {
namespace {

constexpr int kJumpSteps = 13;

struct Tables {
  const ResidueClass* classes;
  const Jump* jumps;
  const u16* tails;
};

template <int Kind, int Limbs>
[[gnu::flatten]] void SweepClasses(const Tables& tables, const Chunk& chunk, u32 first, u32 end,
                                   ChunkResult& chunk_result) {
  const WalkContext context{Kind, Limbs, kJumpSteps, tables.jumps, tables.tails};
  u64 sum = 0;
  for (u32 index = first; index < end; ++index) {
    const ResidueClass entry = class_of(&chunk, tables.classes, index);
    for (u32 period = 0; period < chunk.periods; ++period) {
      const MeasuredNumber number = measure_number(context, &chunk, entry, period);
      if (!is_outlier(&chunk, number.measure)) {
        sum += number.weight * number.measure.count;
      } else if (chunk_result.outliers.size() <= kMaxOutliers) {
        chunk_result.outliers.push_back(number);
      }
    }
  }
  chunk_result.sum += sum;
}

template <int Limbs>
constexpr std::array kByKind = {SweepClasses<SWEEP_DELAY, Limbs>,
                                SweepClasses<SWEEP_DELAY_AND_PEAK, Limbs>,
                                SweepClasses<SWEEP_GLIDE, Limbs>, SweepClasses<SWEEP_ALPHA, Limbs>};
constexpr std::array kByLimbs = {kByKind<3>, kByKind<4>, kByKind<MAX_LIMBS>};

class CpuSweeper final : public Sweeper {
 public:
  CpuSweeper(Cpu& cpu, SweepConfig config) : threads_(cpu.threads()), config_(std::move(config)) {}

  absl::StatusOr<std::optional<ChunkResult>> Run(const Chunk& chunk) override {
    ASSIGN_OR_RETURN(const auto classes, config_.classes->OnHost<ResidueClass>());
    ASSIGN_OR_RETURN(const auto tails, config_.tails->OnHost<u16>());
    const Tables tables{classes.data(), jumps_.data(), tails.data()};
    const auto sweep = kByLimbs[config_.limbs - 3][config_.kind];
    const u32 share = DivideRoundingUp(1024U, chunk.periods);
    std::vector<ChunkResult> chunk_results(threads_.size());
    threads_.ParallelFor(DivideRoundingUp(chunk.class_count, share), [&](u32 index, size_t worker) {
      sweep(tables, chunk, index * share, std::min(chunk.class_count, (index + 1) * share),
            chunk_results[worker]);
    });
    ChunkResult all;
    for (const ChunkResult& chunk_result : chunk_results) {
      all.outliers.insert(all.outliers.end(), chunk_result.outliers.begin(),
                          chunk_result.outliers.end());
      all.sum += chunk_result.sum;
    }
    if (all.outliers.size() > kMaxOutliers) return std::nullopt;
    return all;
  }

 private:
  ThreadPool& threads_;
  const SweepConfig config_;
  const std::vector<Jump> jumps_ = JumpTable(kJumpSteps, /*merges=*/false);
};

}  // namespace

absl::StatusOr<std::unique_ptr<Sweeper>> MakeCpuSweeper(Cpu& cpu, SweepConfig config) {
  return std::make_unique<CpuSweeper>(cpu, std::move(config));
}

}  // namespace quern::collatz
