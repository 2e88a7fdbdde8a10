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
[[gnu::flatten]] void SweepClasses(const Tables& tables, const Piece& piece, u32 first, u32 end,
                                   Haul& haul) {
  const Walker walker{Kind, Limbs, kJumpSteps, tables.jumps, tables.tails};
  u64 sum = 0;
  for (u32 index = first; index < end; ++index) {
    const ResidueClass entry = class_of(&piece, tables.classes, index);
    for (u32 block = 0; block < piece.blocks; ++block) {
      const Find find = measure_number(walker, &piece, entry, block);
      if (!is_for_the_host(&piece, find.measure)) {
        sum += find.weight * find.measure.count;
      } else if (haul.finds.size() <= kMaxFinds) {
        haul.finds.push_back(find);
      }
    }
  }
  haul.sum += sum;
}

template <int Limbs>
constexpr std::array kByKind = {SweepClasses<SWEEP_DELAY, Limbs>,
                                SweepClasses<SWEEP_DELAY_AND_PEAK, Limbs>,
                                SweepClasses<SWEEP_GLIDE, Limbs>, SweepClasses<SWEEP_ALPHA, Limbs>};
constexpr std::array kByLimbs = {kByKind<3>, kByKind<4>, kByKind<MAX_LIMBS>};

class CpuSweeper final : public Sweeper {
 public:
  CpuSweeper(Cpu& cpu, SweepSetUp set_up) : threads_(cpu.threads()), set_up_(std::move(set_up)) {}

  absl::StatusOr<std::optional<Haul>> Run(const Piece& piece) override {
    ASSIGN_OR_RETURN(const auto classes, set_up_.classes->OnHost<ResidueClass>());
    ASSIGN_OR_RETURN(const auto tails, set_up_.tails->OnHost<u16>());
    const Tables tables{classes.data(), jumps_.data(), tails.data()};
    const auto sweep = kByLimbs[set_up_.limbs - 3][set_up_.kind];
    const u32 chunk = DivideRoundingUp(1024U, piece.blocks);
    std::vector<Haul> hauls(threads_.size());
    threads_.ParallelFor(DivideRoundingUp(piece.class_count, chunk), [&](u32 index, size_t worker) {
      sweep(tables, piece, index * chunk, std::min(piece.class_count, (index + 1) * chunk),
            hauls[worker]);
    });
    Haul all;
    for (const Haul& haul : hauls) {
      all.finds.insert(all.finds.end(), haul.finds.begin(), haul.finds.end());
      all.sum += haul.sum;
    }
    if (all.finds.size() > kMaxFinds) return std::nullopt;
    return all;
  }

 private:
  ThreadPool& threads_;
  const SweepSetUp set_up_;
  const std::vector<Jump> jumps_ = JumpTable(kJumpSteps, /*merges=*/false);
};

}  // namespace

absl::StatusOr<std::unique_ptr<Sweeper>> MakeCpuSweeper(Cpu& cpu, SweepSetUp set_up) {
  return std::make_unique<CpuSweeper>(cpu, std::move(set_up));
}

}  // namespace quern::collatz
