#include <algorithm>
#include <bit>

#include "base/arithmetic.h"
#include "kernels/likelihood/session/machine.h"
#include "kernels/likelihood/session/session_source.h"

namespace quern::likelihood::session {
namespace {

class GpuMachine final : public Machine {
 public:
  GpuMachine(Gpu& gpu, const MemoryMap& map) : gpu_(gpu), map_(map) {}

  absl::Status Compile() override {
    if (program_) return absl::OkStatus();
    const Pass& sizes = map_.sizes;
    const size_t registers =
        std::max<size_t>(map_.tensor_rows > 0 ? 3 * sizes.stride + 12 : 6 * sizes.stride + 40, 80);
    const size_t resident_blocks = 65'536 / (registers * planes() * plane_threads());
    ASSIGN_OR_RETURN(
        program_,
        gpu_.programs().Get({std::string(kSessionSource),
                             {{"STATES", sizes.states},
                              {"STRIDE", sizes.stride},
                              {"CATEGORIES", sizes.categories},
                              {"TENSOR_ROWS", map_.tensor_rows},
                              {"STAGES", stages_matrices()},
                              {"STAGE", kStageSteps},
                              {"LOGARITHMS", 0},
                              {"PLANES", planes()},
                              {"PARTIALS_BLOCKS", std::clamp<size_t>(resident_blocks, 1, 16)},
                              {"MATRIX_THREADS", matrix_threads()}}}));
    return absl::OkStatus();
  }

  absl::Status Begin(const Script& script, std::span<double> answers) override {
    if (memory_.size() == 0) {
      ASSIGN_OR_RETURN(memory_, gpu_.Allocate(map_.bytes()));
      RETURN_IF_ERROR(gpu_.stream().Zero(memory_));
    }
    host_answers_ = answers;
    RETURN_IF_ERROR(MakeRoom(answers_, answers.size_bytes()));
    RETURN_IF_ERROR(MakeRoom(script_, std::span(script.numbers).size_bytes()));
    return gpu_.stream().Write(script.numbers, script_);
  }

  absl::Status Start(const Launch& launch, size_t first_item, size_t item_count) override {
    const auto start = [&](std::string_view name, size_t threads, size_t shared_bytes) {
      return gpu_.stream().Launch(
          *program_, name, {.blocks = item_count, .threads = threads, .shared_bytes = shared_bytes},
          {memory_, script_, answers_, launch.at, static_cast<u32>(first_item)});
    };
    switch (launch.kernel) {
      case Kernel::kCopyNumbers:
        return start("copy_numbers", GROUP_PATTERNS, 0);
      case Kernel::kCopyPartials:
        return start("copy_partials", GROUP_PATTERNS, 0);
      case Kernel::kMakeMatrices:
        return start("make_matrices", matrix_threads(), map_.sizes.states * sizeof(Complex));
      case Kernel::kUpdatePartials:
        return start("update_partials", planes() * plane_threads(), StageBytes(stages_matrices()));
      case Kernel::kUpdateScales:
        return start("update_scales", GROUP_PATTERNS, 0);
      case Kernel::kIntegrate:
        break;
    }
    return start("integrate", GROUP_PATTERNS, 3 * kLineBytes);
  }

  absl::Status Wait() override { return gpu_.stream().Synchronize(); }

  absl::Status End() override {
    constexpr size_t kMostBytesKept = size_t{4} << 20;
    RETURN_IF_ERROR(gpu_.stream().Read(answers_, host_answers_));
    for (Buffer* buffer : {&script_, &answers_}) {
      if (buffer->size() > kMostBytesKept) *buffer = Buffer();
    }
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kLineBytes = GROUP_PATTERNS * sizeof(double);
  static constexpr size_t kStageSteps = 16;

  size_t plane_threads() const { return (map_.tensor_rows > 0 ? 2 : 1) * size_t{GROUP_PATTERNS}; }

  // As few rounds as 256 threads allow, and those evenly filled.
  size_t planes() const {
    const size_t categories = map_.sizes.categories;
    return DivideRoundingUp(categories, DivideRoundingUp(categories, 256 / plane_threads()));
  }

  bool stages_matrices() const {
    return map_.sizes.stride == 4 && planes() == map_.sizes.categories &&
           StageBytes(true) < gpu_.info().block_shared_bytes;
  }

  size_t StageBytes(bool with_matrices) const {
    const size_t matrix_bytes = with_matrices ? map_.sizes.matrix_size * sizeof(double) : 0;
    return kStageSteps * (sizeof(Step) + 2 * (GROUP_PATTERNS + planes() * matrix_bytes)) +
           planes() * kLineBytes;
  }

  size_t matrix_threads() const {
    const size_t stride = map_.sizes.stride;
    return std::min<size_t>(RoundUp<size_t>(stride * stride / 8, GROUP_PATTERNS), 256);
  }

  // Scripts differ in size, and allocating takes longer than running one.
  absl::Status MakeRoom(Buffer& buffer, size_t bytes) {
    if (buffer.size() > bytes) return absl::OkStatus();
    ASSIGN_OR_RETURN(buffer, gpu_.Allocate(std::bit_ceil(bytes + sizeof(double))));
    return absl::OkStatus();
  }

  Gpu& gpu_;
  const MemoryMap& map_;
  std::shared_ptr<Program> program_;
  Buffer memory_;
  Buffer script_;
  Buffer answers_;
  std::span<double> host_answers_;
};

}  // namespace

std::unique_ptr<Machine> MakeGpuMachine(Gpu& gpu, const MemoryMap& map) {
  return std::make_unique<GpuMachine>(gpu, map);
}

}  // namespace quern::likelihood::session
