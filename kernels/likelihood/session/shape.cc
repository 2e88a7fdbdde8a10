#include "kernels/likelihood/session/shape.h"

#include "absl/strings/str_format.h"
#include "base/arithmetic.h"
#include "base/errors.h"
#include "kernels/likelihood/model/model.h"

namespace quern::likelihood::session {

absl::Status Shape::Check() const {
  constexpr int kMostOfEach = 10'000'000;
  // These and the limit on patterns keep every item but partials within one message.
  constexpr int kMaxMatrixEntries = 4'194'304;
  struct Limit {
    std::string_view things;
    int count, least, most;
  };
  for (const auto [things, count, least, most] : {
           Limit{"states", states, 2, 255},
           {"patterns", patterns, 1, 5'000'000},
           {"categories", categories, 1, 256},
           {"buffers of partials", partials_buffers, 1, kMostOfEach},
           {"buffers of tip states", states_buffers, 0, kMostOfEach},
           {"eigensystems", eigensystems, 0, 1'000'000},
           {"matrices", matrices, 0, kMostOfEach},
           {"scale buffers", scale_buffers, 0, kMostOfEach},
       }) {
    if (count >= least && count <= most) continue;
    return InvalidInput(
        "session", absl::StrFormat("it can have %d to %d %s, not %d", least, most, things, count));
  }
  if (states * states * categories <= kMaxMatrixEntries) return absl::OkStatus();
  return InvalidInput("session", absl::StrFormat("with %d states it can have at most %d categories",
                                                 states, kMaxMatrixEntries / (states * states)));
}

MemoryMap::MemoryMap(const Shape& shape, const DeviceInfo& device)
    : groups(DivideRoundingUp<size_t>(shape.patterns, GROUP_PATTERNS)) {
  constexpr size_t kWidestVectorInRegisters = 64;
  const size_t stride = Model::StrideFor(shape.states);
  tensor_rows = stride > 4 && stride <= kWidestVectorInRegisters ? device.tensor_rows : 0;
  const size_t matrix_size = (stride + 1 + (tensor_rows > 0 ? stride : 0)) * stride;
  const size_t row = groups * GROUP_PATTERNS;
  const bool is_gpu = device.block_shared_bytes > 0;
  const bool are_matrices_small = 4 * matrix_size <= size_t{1} * shape.patterns * shape.states;
  spare_matrices = is_gpu && are_matrices_small ? size_t{2} * shape.partials_buffers : 0;
  const auto reserve = [&](size_t count, size_t doubles) {
    const Region region{lines, DivideRoundingUp<size_t>(doubles, GROUP_PATTERNS)};
    lines += count * region.lines_each;
    return region;
  };
  reserve(1, row);  // The zeros.
  sites = reserve(SITE_ROWS, row);
  segments = reserve(1, groups + row);
  scales = reserve(shape.scale_buffers, row);
  tips = reserve(shape.states_buffers, row / sizeof(double));
  eigensystems = reserve(shape.eigensystems, (2 * stride + EIGEN_ROWS) * stride);
  matrices = reserve(shape.matrices + spare_matrices, shape.categories * matrix_size);
  scratch = reserve(kScratchBuffers, row * shape.categories * shape.states);
  partials = reserve(shape.partials_buffers, row * shape.categories * shape.states);
  sizes = {.states = static_cast<u32>(shape.states),
           .stride = static_cast<u32>(stride),
           .categories = static_cast<u32>(shape.categories),
           .patterns = static_cast<u32>(shape.patterns),
           .matrix_size = static_cast<u32>(matrix_size),
           .sites = sites[0]};
}

}  // namespace quern::likelihood::session
