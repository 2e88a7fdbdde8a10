#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "kernels/likelihood/prune_source.h"
#include "kernels/likelihood/pruner.h"

namespace quern::likelihood {
namespace {

constexpr size_t kWarpSize = 32;
constexpr size_t kTableThreads = 128;
constexpr size_t kRowBytes = STATES * sizeof(double);

// The constants of prune.cl that are a matter of speed.
struct BlockShape {
  size_t warps;
  size_t run;
  size_t stage;

  size_t patterns() const { return kWarpSize * run; }

  size_t SharedBytes(size_t codes, size_t stack_depth) const {
    const size_t stage_bytes = stage * (warps * codes * kRowBytes + sizeof(u32) + patterns());
    return stage_bytes + std::max<size_t>(stack_depth, 1) * warps * patterns() * kRowBytes;
  }
};

// Longer runs share more loads, but leave fewer blocks to fill the device and take more stack.
absl::StatusOr<BlockShape> ChooseShape(const DeviceInfo& device, const PruningJob& job,
                                       size_t stack_depth) {
  // Leaves room for three blocks on a multiprocessor, enough to cover each other's barriers.
  constexpr size_t kComfortableSharedBytes = size_t{75} << 10;
  const size_t codes = job.alignment->code_count;
  const size_t all_patterns = job.plans.size() * job.alignment->padded_patterns;
  for (const size_t warps : {4, 3, 2, 1}) {
    if (job.category_count % warps != 0) continue;
    for (const size_t run : {4, 2, 1}) {
      const BlockShape shape{.warps = warps, .run = run, .stage = codes == MAX_CODES ? 4U : 16U};
      const size_t bytes = shape.SharedBytes(codes, stack_depth);
      const bool is_comfortable = bytes <= kComfortableSharedBytes &&
                                  all_patterns / shape.patterns() >= 2 * device.compute_units;
      if (bytes < device.block_shared_bytes && (is_comfortable || run == 1)) return shape;
    }
  }
  return absl::ResourceExhaustedError(device.id + " has too little shared memory for this tree");
}

class GpuPruner final : public Pruner {
 public:
  GpuPruner(Gpu& gpu, const PruningJob& job, BlockShape shape, size_t stack_depth)
      : gpu_(gpu), job_(job), shape_(shape), stack_depth_(stack_depth) {}

  absl::Status Compile(bool logarithms) {
    if (programs_[logarithms] != nullptr) return absl::OkStatus();
    ASSIGN_OR_RETURN(programs_[logarithms],
                     gpu_.programs().Get({std::string(kPruneSource),
                                          {{"CODES", job_.alignment->code_count},
                                           {"CATEGORIES", job_.category_count},
                                           {"WARPS", shape_.warps},
                                           {"RUN", shape_.run},
                                           {"STAGE", shape_.stage},
                                           {"LOGARITHMS", logarithms}}}));
    return absl::OkStatus();
  }

  absl::StatusOr<BatchLikelihoods> Prune(const PruningBatch& batch) override {
    const Alignment& alignment = *job_.alignment;
    const size_t trees = batch.plans.size();
    const size_t patterns = batch.tile_count * TILE_PATTERNS;
    Program& program = *programs_[batch.plans.front().needs_logarithms];
    Stream& stream = gpu_.stream();

    // Steps with no flags do nothing, so they pad every tree to the same whole number of stages.
    const u32 step_count = RoundUp(batch.max_steps, shape_.stage);
    std::vector<Step> padded_steps(trees * step_count);
    for (size_t tree = 0; tree < trees; ++tree) {
      std::ranges::copy(batch.plans[tree].steps, &padded_steps[tree * step_count]);
    }
    ASSIGN_OR_RETURN(const Buffer model, gpu_.Upload(std::span(&job_.model, 1)));
    ASSIGN_OR_RETURN(const Buffer steps, gpu_.Upload(padded_steps));
    const size_t rows = job_.category_count * step_count * alignment.code_count;
    ASSIGN_OR_RETURN(const Buffer tables, gpu_.Allocate(trees * rows * kRowBytes));
    RETURN_IF_ERROR(stream.Launch(program, "make_tables",
                                  {.blocks = DivideRoundingUp(rows, kTableThreads),
                                   .threads = kTableThreads,
                                   .block_rows = trees},
                                  {model, steps, step_count, tables}));

    BatchLikelihoods result{
        .partial_sums = std::vector<double>(trees * patterns / shape_.patterns()),
        .patterns = std::vector<double>(job_.wants_patterns ? trees * patterns : 0),
    };
    ASSIGN_OR_RETURN(const Buffer sums, gpu_.Allocate(std::span(result.partial_sums).size_bytes()));
    ASSIGN_OR_RETURN(const Buffer values, gpu_.Allocate(std::span(result.patterns).size_bytes()));
    ASSIGN_OR_RETURN(const Buffer* codes, alignment.codes.On(gpu_));
    ASSIGN_OR_RETURN(const Buffer* weights, alignment.weights.On(gpu_));
    ASSIGN_OR_RETURN(const Buffer* common_states, alignment.common_states.On(gpu_));
    RETURN_IF_ERROR(
        stream.Launch(program, "prune",
                      {.blocks = patterns / shape_.patterns(),
                       .threads = shape_.warps * kWarpSize,
                       .block_rows = trees,
                       .shared_bytes = shape_.SharedBytes(alignment.code_count, stack_depth_)},
                      {model, steps, step_count, tables, *codes, *weights, *common_states,
                       static_cast<u32>(alignment.padded_patterns),
                       static_cast<u32>(batch.first_tile * TILE_PATTERNS), sums,
                       u32{job_.wants_patterns}, values}));
    RETURN_IF_ERROR(stream.Read(sums, result.partial_sums));
    if (job_.wants_patterns) RETURN_IF_ERROR(stream.Read(values, result.patterns));
    return result;
  }

 private:
  Gpu& gpu_;
  const PruningJob& job_;
  const BlockShape shape_;
  const size_t stack_depth_;
  std::array<std::shared_ptr<Program>, 2> programs_;  // Without and with logarithms.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Pruner>> MakeGpuPruner(Gpu& gpu, const PruningJob& job) {
  const size_t stack_depth =
      std::ranges::max_element(job.plans, {}, &PruningPlan::stack_depth)->stack_depth;
  ASSIGN_OR_RETURN(const BlockShape shape, ChooseShape(gpu.info(), job, stack_depth));
  auto pruner = std::make_unique<GpuPruner>(gpu, job, shape, stack_depth);
  for (const PruningPlan& plan : job.plans) RETURN_IF_ERROR(pruner->Compile(plan.needs_logarithms));
  return pruner;
}

}  // namespace quern::likelihood
