#include <numeric>

#include "base/arithmetic.h"
#include "kernels/collatz/scan/sweep_source.h"
#include "kernels/collatz/scan/sweeper.h"
#include "kernels/collatz/tables/tables.h"

namespace quern::collatz {
namespace {

class GpuSweeper final : public Sweeper {
 public:
  GpuSweeper(Gpu& gpu, SweepConfig config)
      : gpu_(gpu),
        config_(std::move(config)),
        jump_steps_(gpu.info().block_shared_bytes > sizeof(Jump) << 13 ? 13 : 11),
        threads_(std::min<size_t>(512, gpu.info().max_block_threads)) {}

  absl::Status Prepare() {
    ASSIGN_OR_RETURN(program_, gpu_.programs().Get({std::string(kSweepSource),
                                                    {{"KIND", config_.kind},
                                                     {"LIMBS", config_.limbs},
                                                     {"JUMP_STEPS", jump_steps_},
                                                     {"THREADS", threads_}}}));
    ASSIGN_OR_RETURN(classes_, config_.classes->On(gpu_));
    ASSIGN_OR_RETURN(tails_, config_.tails->On(gpu_));
    ASSIGN_OR_RETURN(jumps_, gpu_.Upload(JumpTable(jump_steps_, /*merges=*/false)));
    ASSIGN_OR_RETURN(totals_, gpu_.Allocate(sizeof(SweepTotals)));
    ASSIGN_OR_RETURN(outliers_, gpu_.Allocate(kMaxOutliers * sizeof(MeasuredNumber)));
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<ChunkResult>> Run(const Chunk& chunk) override {
    ASSIGN_OR_RETURN(const Buffer parameters, gpu_.Upload(std::span(&chunk, 1)));
    Stream& stream = gpu_.stream();
    RETURN_IF_ERROR(stream.Zero(totals_));
    // Twelve for each compute unit is a multiple of the 1, 2, 3, 4 or 6 blocks that may fit at
    // once.
    const size_t blocks =
        std::min(12 * gpu_.info().compute_units,
                 DivideRoundingUp(size_t{chunk.class_count} * chunk.periods, threads_));
    RETURN_IF_ERROR(stream.Launch(
        *program_, "sweep",
        {.blocks = blocks, .threads = threads_, .shared_bytes = sizeof(Jump) << jump_steps_},
        {parameters, *classes_, jumps_, *tails_, totals_, outliers_, u32{kMaxOutliers}}));
    SweepTotals totals{};
    RETURN_IF_ERROR(stream.Read(totals_, std::span(&totals, 1)));
    if (totals.outliers > kMaxOutliers) return std::nullopt;
    ChunkResult chunk_result{std::vector<MeasuredNumber>(totals.outliers),
                             std::reduce(std::begin(totals.sums), std::end(totals.sums))};
    RETURN_IF_ERROR(stream.Read(outliers_, chunk_result.outliers));
    return chunk_result;
  }

 private:
  Gpu& gpu_;
  const SweepConfig config_;
  const int jump_steps_;
  const size_t threads_;
  std::shared_ptr<Program> program_;
  const Buffer* classes_ = nullptr;
  const Buffer* tails_ = nullptr;
  Buffer jumps_;
  Buffer totals_;
  Buffer outliers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Sweeper>> MakeGpuSweeper(Gpu& gpu, SweepConfig config) {
  auto sweeper = std::make_unique<GpuSweeper>(gpu, std::move(config));
  RETURN_IF_ERROR(sweeper->Prepare());
  return sweeper;
}

}  // namespace quern::collatz
