#include "absl/strings/str_cat.h"
#include "kernels/life/batch/batch_step_source.h"
#include "kernels/life/batch/batch_stepper.h"
#include "kernels/life/dense/raster_ops.h"

namespace quern::life {
namespace {

class GpuBatchStepper final : public BatchStepper {
 public:
  GpuBatchStepper(Gpu& gpu, std::shared_ptr<Program> program, size_t gates,
                  std::vector<Ghost> ghosts)
      : gpu_(gpu), program_(std::move(program)), gates_(gates), host_ghosts_(std::move(ghosts)) {}

  size_t gates() const override { return gates_; }

  absl::Status Start(const Wave& wave, std::span<const u64> rasters,
                     std::span<const GroupState> states) override {
    cells_ = Buffer();
    ASSIGN_OR_RETURN(cells_, gpu_.Allocate(copy_offset(wave, states.size(), 0) * sizeof(u32)));
    ASSIGN_OR_RETURN(wave_, gpu_.Upload(std::array{wave}));
    ASSIGN_OR_RETURN(ghosts_, gpu_.Upload(host_ghosts_));
    ASSIGN_OR_RETURN(states_, gpu_.Upload(states));
    ASSIGN_OR_RETURN(rasters_, gpu_.Upload(rasters));
    RETURN_IF_ERROR(gpu_.stream().Zero(cells_));
    return gpu_.stream().Launch(*program_, "seed", ThreadForEach(states.size() * start_words(wave)),
                                {wave_, rasters_, cells_});
  }

  absl::Status Advance(u32 generations, std::span<GroupState> states) override {
    LaunchShape shape = ThreadForEach(1);
    shape.blocks = states.size();
    shape.shared_bytes = sizeof(u32);
    RETURN_IF_ERROR(gpu_.stream().Launch(
        *program_, "advance", shape,
        {wave_, ghosts_, static_cast<u32>(host_ghosts_.size()), cells_, states_, generations}));
    return gpu_.stream().Read(states_, states);
  }

  absl::Status Finish(std::span<GroupState> states) override {
    RETURN_IF_ERROR(gpu_.stream().Launch(
        *program_, "count", ThreadForEach(states.size() * GROUP_BOARDS), {wave_, cells_, states_}));
    return gpu_.stream().Read(states_, states);
  }

 private:
  Gpu& gpu_;
  const std::shared_ptr<Program> program_;
  const size_t gates_;
  const std::vector<Ghost> host_ghosts_;
  Buffer wave_;
  Buffer ghosts_;
  Buffer rasters_;
  Buffer cells_;
  Buffer states_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<BatchStepper>> MakeGpuBatchStepper(
    Gpu& gpu, const RuleSource& rule, const std::vector<Ghost>& ghosts) {
  ASSIGN_OR_RETURN(std::shared_ptr<Program> program,
                   gpu.programs().Get({absl::StrCat(rule.text, kBatchStepSource)}));
  return std::make_unique<GpuBatchStepper>(gpu, std::move(program), rule.gates, ghosts);
}

}  // namespace quern::life
