#include <array>
#include <bit>

#include "backends/cpu/host_buffer.h"
#include "kernels/likelihood/session/cpu_kernels.h"
#include "kernels/likelihood/session/machine.h"
#include "kernels/likelihood/session/patterns.h"

namespace quern::likelihood::session {
namespace {

void Copy(const Item& item, decltype(copy_number)& copy, double* answers) {
  for (u32 i = 0; i < GROUP_PATTERNS; ++i) {
    copy(&item.pass, item.memory, item.script, answers, item.index * GROUP_PATTERNS + i);
  }
}

// Calls work(segment's index, its list, its patterns) for each segment of a group that has any.
template <typename Work>
void ForEachSegment(const Item& item, Work work) {
  const Range segments = segments_of(&item.pass, item.memory, item.index);
  for (u32 index = segments.begin; index < segments.end; ++index) {
    const Segment segment = segment_at(&item.pass, item.memory, index);
    const Range list = list_of(&item.pass, segment);
    if (list.begin == list.end) continue;
    std::array<u32, GROUP_PATTERNS> patterns;
    size_t count = 0;
    for (u32 left = segment.patterns; left != 0; left &= left - 1) {
      patterns[count++] = item.index * GROUP_PATTERNS + std::countr_zero(left);
    }
    work(index, list, std::span(patterns).first(count));
  }
}

void UpdateScales(const Item& item) {
  ForEachSegment(item, [&](u32 /*index*/, Range list, std::span<const u32> patterns) {
    for (const u32 pattern : patterns) {
      change_scales(&item.pass, item.memory, item.script, list, pattern);
    }
  });
}

void Integrate(const Item& item, double* answers) {
  ForEachSegment(item, [&](u32 index, Range list, std::span<const u32> patterns) {
    const Term& term = *reinterpret_cast<const Term*>(record_at(&item.pass, list.begin));
    for (const u32 pattern : patterns) {
      std::array<double, 3> shares;
      add_term(&item.pass, item.memory, item.script, term, pattern, shares.data());
      for (u32 i = 0; term.is_last && i < (term.buffers[1] ? 3 : 1); ++i) {
        answers[sum_position(&item.pass, term, index, i)] += shares[i];
      }
    }
  });
}

class CpuMachine final : public Machine {
 public:
  CpuMachine(Cpu& cpu, const MemoryMap& map) : threads_(cpu.threads()), map_(map) {}

  absl::Status Compile() override { return absl::OkStatus(); }

  absl::Status Begin(const Script& script, std::span<double> answers) override {
    script_ = script.numbers.data();
    answers_ = answers.data();
    if (memory_.size() > 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(
        scratch_, HostBuffer::Allocate(threads_.size() * ScratchSize(map_.sizes) * sizeof(double)));
    ASSIGN_OR_RETURN(memory_, HostBuffer::Allocate(map_.bytes()));
    return absl::OkStatus();
  }

  absl::Status Start(const Launch& launch, size_t first_item, size_t item_count) override {
    // Waking a thread, or taking the next item from a shared counter, must be worth its cost.
    constexpr double kLeastSharedCost = 4e6, kCostOfRun = 2e5;
    const size_t run = launch.item_cost * item_count < kLeastSharedCost
                           ? item_count
                           : 1 + static_cast<size_t>(kCostOfRun / launch.item_cost);
    const auto work = [&](size_t index, size_t worker) {
      for (size_t i = index * run; i < std::min((index + 1) * run, item_count); ++i) {
        RunItem(launch.kernel, {*reinterpret_cast<const Pass*>(script_ + launch.at),
                                static_cast<u32>(first_item + i), memory_.As<double>().data(),
                                script_, &scratch_.As<double>()[worker * ScratchSize(map_.sizes)]});
      }
    };
    threads_.ParallelFor((item_count + run - 1) / run, work);
    return absl::OkStatus();
  }

  absl::Status Wait() override { return absl::OkStatus(); }
  absl::Status End() override { return absl::OkStatus(); }

 private:
  void RunItem(Kernel kernel, const Item& item) const {
    switch (kernel) {
      case Kernel::kCopyNumbers:
        return Copy(item, copy_number, answers_);
      case Kernel::kCopyPartials:
        return Copy(item, copy_pattern, answers_);
      case Kernel::kMakeMatrices:
        return MakeMatrix(item);
      case Kernel::kUpdatePartials:
        return UpdateGroup(item);
      case Kernel::kUpdateScales:
        return UpdateScales(item);
      case Kernel::kIntegrate:
        return Integrate(item, answers_);
    }
  }

  ThreadPool& threads_;
  const MemoryMap& map_;
  HostBuffer memory_;
  HostBuffer scratch_;
  const double* script_ = nullptr;
  double* answers_ = nullptr;
};

}  // namespace

std::unique_ptr<Machine> MakeCpuMachine(Cpu& cpu, const MemoryMap& map) {
  return std::make_unique<CpuMachine>(cpu, map);
}

}  // namespace quern::likelihood::session
