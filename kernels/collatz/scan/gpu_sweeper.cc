#include <numeric>

#include "base/arithmetic.h"
#include "kernels/collatz/scan/sweep_source.h"
#include "kernels/collatz/scan/sweeper.h"
#include "kernels/collatz/tables/tables.h"

namespace quern::collatz {
namespace {

class GpuSweeper final : public Sweeper {
 public:
  GpuSweeper(Gpu& gpu, SweepSetUp set_up)
      : gpu_(gpu),
        set_up_(std::move(set_up)),
        jump_steps_(gpu.info().block_shared_bytes > sizeof(Jump) << 13 ? 13 : 11),
        threads_(std::min<size_t>(512, gpu.info().max_block_threads)) {}

  absl::Status Prepare() {
    ASSIGN_OR_RETURN(program_, gpu_.programs().Get({std::string(kSweepSource),
                                                    {{"KIND", set_up_.kind},
                                                     {"LIMBS", set_up_.limbs},
                                                     {"JUMP_STEPS", jump_steps_},
                                                     {"THREADS", threads_}}}));
    ASSIGN_OR_RETURN(classes_, set_up_.classes->On(gpu_));
    ASSIGN_OR_RETURN(tails_, set_up_.tails->On(gpu_));
    ASSIGN_OR_RETURN(jumps_, gpu_.Upload(JumpTable(jump_steps_, /*merges=*/false)));
    ASSIGN_OR_RETURN(totals_, gpu_.Allocate(sizeof(Totals)));
    ASSIGN_OR_RETURN(finds_, gpu_.Allocate(kMaxFinds * sizeof(Find)));
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<Haul>> Run(const Piece& piece) override {
    ASSIGN_OR_RETURN(const Buffer parameters, gpu_.Upload(std::span(&piece, 1)));
    Stream& stream = gpu_.stream();
    RETURN_IF_ERROR(stream.Zero(totals_));
    // A multiple of however many blocks fit at once.
    const size_t blocks =
        std::min(12 * gpu_.info().compute_units,
                 DivideRoundingUp(size_t{piece.class_count} * piece.blocks, threads_));
    RETURN_IF_ERROR(stream.Launch(
        *program_, "sweep",
        {.blocks = blocks, .threads = threads_, .shared_bytes = sizeof(Jump) << jump_steps_},
        {parameters, *classes_, jumps_, *tails_, totals_, finds_, u32{kMaxFinds}}));
    Totals totals{};
    RETURN_IF_ERROR(stream.Read(totals_, std::span(&totals, 1)));
    if (totals.finds > kMaxFinds) return std::nullopt;
    Haul haul{std::vector<Find>(totals.finds),
              std::reduce(std::begin(totals.sums), std::end(totals.sums))};
    RETURN_IF_ERROR(stream.Read(finds_, haul.finds));
    return haul;
  }

 private:
  Gpu& gpu_;
  const SweepSetUp set_up_;
  const int jump_steps_;
  const size_t threads_;
  std::shared_ptr<Program> program_;
  const Buffer* classes_ = nullptr;
  const Buffer* tails_ = nullptr;
  Buffer jumps_;
  Buffer totals_;
  Buffer finds_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Sweeper>> MakeGpuSweeper(Gpu& gpu, SweepSetUp set_up) {
  auto sweeper = std::make_unique<GpuSweeper>(gpu, std::move(set_up));
  RETURN_IF_ERROR(sweeper->Prepare());
  return sweeper;
}

}  // namespace quern::collatz
