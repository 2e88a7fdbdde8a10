#include <algorithm>

#include "backends/cpu/host_buffer.h"
#include "kernels/life/batch/batch_stepper.h"
#include "kernels/life/simd/cpu_rule.h"

namespace quern::life {
namespace {

constexpr int64_t kEffort = 200'000;

class CpuBatchStepper final : public BatchStepper {
 public:
  CpuBatchStepper(Cpu& cpu, const Transition& transition, std::vector<Ghost> ghosts)
      : threads_(cpu.threads()), circuit_(transition, kEffort), ghosts_(std::move(ghosts)) {}

  size_t gates() const override { return circuit_.gates(); }

  absl::Status Start(const Wave& wave, std::span<const u64> rasters,
                     std::span<const GroupState> states) override {
    wave_ = wave;
    cells_ = HostBuffer();
    ASSIGN_OR_RETURN(cells_,
                     HostBuffer::Allocate(copy_offset(wave, states.size(), 0) * sizeof(u32)));
    threads_.ParallelFor(states.size(), [&](size_t group, size_t) {
      for (u32 word = 0; word < start_words(wave); ++word) {
        seed_cells(wave, group, word, rasters.data(), cells_.As<u32>().data());
      }
    });
    return absl::OkStatus();
  }

  absl::Status Advance(u32 generations, std::span<GroupState> states) override {
    threads_.ParallelFor(states.size(), [&](size_t group, size_t) {
      GroupState& state = states[group];
      for (u32 done = 0; done < generations && !state.is_finished; ++done) Step(group, state);
    });
    return absl::OkStatus();
  }

  absl::Status Finish(std::span<GroupState> states) override {
    threads_.ParallelFor(states.size(), [&](size_t group, size_t) {
      for (u32 lane = 0; lane < GROUP_BOARDS; ++lane) {
        states[group].populations[lane] =
            population_of(wave_, group, lane, cells_.As<u32>().data());
      }
    });
    return absl::OkStatus();
  }

 private:
  // The circuit treats a plane as one flat array, so it also writes the ghost cells between rows.
  // Those values are never used.
  void Step(size_t group, GroupState& state) {
    const Wave wave = wave_;
    const auto copy = [&](u32 index) { return &cells_.As<u32>()[copy_offset(wave, group, index)]; };
    u32* const from = copy(state.generation % 2);
    u32* const to = copy(1 - state.generation % 2);
    u32* const reference = copy(REFERENCE_COPY);
    for (const Ghost ghost : ghosts_) from[ghost.to] = from[ghost.from];
    const size_t pitch = wave.width + 2;
    const size_t first = pitch + 1;
    circuit_.Run(state.generation % 2 == 1, {from + first - 1, from + first, from + first + 1,
                                             to + first, (wave.height * pitch - 2) * sizeof(u32),
                                             pitch * sizeof(u32), wave.plane_words * sizeof(u32)});

    const u32 frozen = state.frozen;
    u32 differing = 0;
    for (size_t plane = 0; plane < wave.planes; ++plane) {
      for (size_t y = 0; y < wave.height; ++y) {
        const size_t row = plane * wave.plane_words + first + y * pitch;
        for (size_t i = row; i < row + wave.width; ++i) {
          to[i] = (from[i] & frozen) | (to[i] & ~frozen);
          differing |= to[i] ^ reference[i];
        }
      }
    }
    record_generation(wave, &state, differing);
    if (state.reference == state.generation) {
      std::copy_n(to, size_t{wave.planes} * wave.plane_words, reference);
    }
  }

  ThreadPool& threads_;
  const CpuCircuit circuit_;
  const std::vector<Ghost> ghosts_;
  Wave wave_{};
  HostBuffer cells_;
};

}  // namespace

std::unique_ptr<BatchStepper> MakeCpuBatchStepper(Cpu& cpu, const Transition& transition,
                                                  std::vector<Ghost> ghosts) {
  return std::make_unique<CpuBatchStepper>(cpu, transition, std::move(ghosts));
}

}  // namespace quern::life
