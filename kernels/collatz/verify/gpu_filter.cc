#include <algorithm>

#include "backends/resident_data.h"
#include "base/arithmetic.h"
#include "kernels/collatz/verify/filter.h"
#include "kernels/collatz/verify/filter_source.h"

namespace quern::collatz {
namespace {

constexpr size_t kWarpSize = 32;
constexpr u32 kDeferredCapacity = 1 << 20;

// Enough 32-bit limbs that only about one number in 2^22 outgrows them.
int LimbsFor(int number_bits) { return std::max(3, DivideRoundingUp(number_bits + 22, 32)); }

// TableBytes + WARPS * QueueBytes must equal sizeof(SharedMemory) in filter.cl.
size_t TableBytes(int jump_steps) { return (sizeof(Jump) << jump_steps) + sizeof(Mod9Masks); }

size_t QueueBytes(int limbs) {
  const size_t position = RoundUp((limbs + 1) * sizeof(u32), 16);
  return kWarpSize * (position + sizeof(u64) + 2 * (limbs + 2) * sizeof(u32) + sizeof(u16)) +
         PROGRESSION_LENGTH * sizeof(u16);
}

// The most by which a walk's height within a jump can exceed its height at both ends.
int MaxRiseWithinJump(std::span<const Jump> jumps, int jump_steps) {
  int most = 0;
  for (const Jump jump : jumps) {
    most =
        std::max(most, rise_of(jump) - std::max(0, height_after(jump_steps, odd_steps_of(jump))));
  }
  return most;
}

class GpuFilter final : public Filter {
 public:
  GpuFilter(Gpu& gpu, const SieveShape& shape, HostBuffer classes)
      : gpu_(gpu),
        shape_(shape),
        // Longer jumps are faster, if the table leaves shared memory for enough warps.
        jump_steps_(gpu.info().block_shared_bytes >= 2 * TableBytes(13) ? 13 : 11),
        classes_(std::move(classes)) {}

  absl::Status Allocate() {
    const std::vector<Jump> jumps = JumpTable(jump_steps_, shape_.merges);
    rise_within_jump_ = MaxRiseWithinJump(jumps, jump_steps_);
    ASSIGN_OR_RETURN(jumps_, gpu_.Upload(jumps));
    ASSIGN_OR_RETURN(mod9_masks_, gpu_.Upload(MakeMod9Masks(shape_)));
    ASSIGN_OR_RETURN(vectors_, gpu_.Allocate(LookaheadWords(shape_) * sizeof(u32)));
    ASSIGN_OR_RETURN(deferred_, gpu_.Allocate(kDeferredCapacity * sizeof(u32)));
    ASSIGN_OR_RETURN(suspects_, gpu_.Allocate(kDeferredCapacity * sizeof(Suspect)));
    ASSIGN_OR_RETURN(counters_, gpu_.Allocate(sizeof(FilterCounters)));
    return classes_.On(gpu_).status();
  }

  size_t class_count() const override { return classes_.size() / sizeof(ResidueClass); }

  absl::Status Prepare(int number_bits) override {
    RETURN_IF_ERROR(ProgramFor(LimbsFor(0)).status());  // BuildLookahead uses this program.
    return ProgramFor(LimbsFor(number_bits)).status();
  }

  absl::Status BuildLookahead(size_t first, size_t count) override {
    constexpr size_t kThreads = 256;
    ASSIGN_OR_RETURN(const std::shared_ptr<Program> program, ProgramFor(LimbsFor(0)));
    ASSIGN_OR_RETURN(const Buffer shape, gpu_.Upload(std::span(&shape_, 1)));
    RETURN_IF_ERROR(
        gpu_.stream().Launch(*program, "build_lookahead",
                             {.blocks = DivideRoundingUp(count, kThreads), .threads = kThreads},
                             {shape, vectors_, static_cast<u32>(first), static_cast<u32>(count)}));
    return gpu_.stream().Synchronize();
  }

  absl::StatusOr<std::optional<FilterResult>> Run(const Window& window, int number_bits,
                                                  size_t first_class, size_t count) override {
    const int limbs = LimbsFor(number_bits);
    const i32 ceiling =
        std::min((32 * limbs - number_bits) * HALVING, window.safe_height - rise_within_jump_);
    const size_t warps = WarpsFor(limbs);
    const size_t units = gpu_.info().compute_units;
    ASSIGN_OR_RETURN(const std::shared_ptr<Program> program, ProgramFor(limbs));
    ASSIGN_OR_RETURN(const Buffer* classes, classes_.On(gpu_));
    ASSIGN_OR_RETURN(const Buffer parameters, gpu_.Upload(std::span(&window, 1)));

    Stream& stream = gpu_.stream();
    RETURN_IF_ERROR(stream.Zero(counters_));
    const size_t blocks = std::min(units * DivideRoundingUp<size_t>(32, warps),
                                   DivideRoundingUp(count, warps * kWarpSize));
    RETURN_IF_ERROR(stream.Launch(
        *program, "filter_progressions",
        {.blocks = blocks,
         .threads = warps * kWarpSize,
         .shared_bytes = TableBytes(jump_steps_) + warps * QueueBytes(limbs)},
        {parameters, *classes, static_cast<u32>(first_class), static_cast<u32>(count), vectors_,
         mod9_masks_, jumps_, ceiling, counters_, deferred_, kDeferredCapacity}));
    RETURN_IF_ERROR(stream.Launch(*program, "bound_deferred",
                                  {.blocks = 32 * units, .threads = kWarpSize},
                                  {parameters, *classes, static_cast<u32>(first_class), jumps_,
                                   counters_, deferred_, kDeferredCapacity, suspects_}));
    FilterCounters counters{};
    RETURN_IF_ERROR(stream.Read(counters_, std::span(&counters, 1)));
    if (counters.deferred > kDeferredCapacity) return std::nullopt;
    FilterResult filtered{std::vector<Suspect>(counters.suspects), counters.stats};
    RETURN_IF_ERROR(stream.Read(suspects_, filtered.suspects));
    return filtered;
  }

 private:
  size_t WarpsFor(int limbs) const {
    const DeviceInfo& info = gpu_.info();
    if (!info.has_warp_instructions) return 1;
    const size_t fitting =
        (info.block_shared_bytes - 1 - TableBytes(jump_steps_)) / QueueBytes(limbs);
    return std::min(fitting, info.max_block_threads / kWarpSize);
  }

  absl::StatusOr<std::shared_ptr<Program>> ProgramFor(int limbs) {
    return gpu_.programs().Get(
        {std::string(kFilterSource),
         {{"LIMBS", limbs}, {"WARPS", WarpsFor(limbs)}, {"JUMP_STEPS", jump_steps_}}});
  }

  Gpu& gpu_;
  const SieveShape shape_;
  const int jump_steps_;
  int rise_within_jump_ = 0;
  ResidentData classes_;
  Buffer jumps_;
  Buffer mod9_masks_;
  Buffer vectors_;
  Buffer deferred_;
  Buffer suspects_;
  Buffer counters_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Filter>> MakeGpuFilter(Gpu& gpu, const SieveShape& shape) {
  ASSIGN_OR_RETURN(HostBuffer classes, SurvivingClasses(shape.depth, shape.merges));
  auto filter = std::make_unique<GpuFilter>(gpu, shape, std::move(classes));
  RETURN_IF_ERROR(filter->Allocate());
  return filter;
}

}  // namespace quern::collatz
