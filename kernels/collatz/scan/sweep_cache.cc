#include "kernels/collatz/scan/sweep_cache.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/arithmetic.h"
#include "base/work_context.h"
#include "kernels/collatz/tables/tables.h"

namespace quern::collatz {
namespace {

// Each number's entry follows from that of the first smaller number on its way.
absl::StatusOr<HostBuffer> Tails(int bits) {
  constexpr int kDelayMask = (1 << TAIL_DELAY_BITS) - 1;
  ASSIGN_OR_RETURN(HostBuffer buffer, HostBuffer::Allocate(sizeof(u16) << bits));
  const std::span<u16> tails = buffer.As<u16>();
  tails[1] = 1 << TAIL_DELAY_BITS;
  for (u64 n = 2; n < tails.size(); ++n) {
    YieldAfter();
    u64 x = n, all_values = n;
    int steps = 0;
    while (x >= n) {
      if (x % 2 == 1) all_values |= x = 3 * x + 1, ++steps;
      x /= 2, ++steps;
    }
    const int peak_bits = std::max<int>(std::bit_width(all_values), tails[x] >> TAIL_DELAY_BITS);
    tails[n] = peak_bits << TAIL_DELAY_BITS | (steps + (tails[x] & kDelayMask));
  }
  return buffer;
}

absl::StatusOr<HostBuffer> Survivors(int depth) {
  return SurvivingClasses(depth, /*merges=*/false);
}

}  // namespace

SweepCache::SweepCache(Device& device)
    : device_(device), pacers_(SWEEP_ALPHA + 1, SlicePacer(8192.0 * device.info().compute_units)) {}

// A range this long has a number that climbs far above anything that merged classes hide.
int SweepCache::DepthFor(int kind, const Range& range) const {
  // A block is the least piece, so it must fit in a slice.
  int depth = std::min(SizeBits(range) - 8, device_.info().is_accelerator ? 24 : 18);
  // No run of odd steps within the first `depth` may overflow that rule's 128 bits.
  if (kind == SWEEP_ALPHA) depth = std::min(depth, 126 - BitLength(range.last));
  return std::max(0, depth / 2 * 2);
}

double SweepCache::TableBytes(int kind, const Range& range) const {
  return std::ldexp(sizeof(ResidueClass) / 4.0 + sizeof(u16), std::max(18, DepthFor(kind, range))) +
         kMaxFinds * sizeof(Find);
}

absl::StatusOr<SweepCache::Equipment> SweepCache::Get(int kind, const Range& range) {
  const bool goes_to_one = kind <= SWEEP_DELAY_AND_PEAK;
  const int depth = DepthFor(kind, range);
  const int tail_bits = !goes_to_one ? 1 : depth >= 22 ? 24 : 17;
  // About one number in 2^24 climbs out of these limbs.
  SweepSetUp set_up{kind, std::max(3, DivideRoundingUp(BitLength(range.last) + 24, 32))};
  ASSIGN_OR_RETURN(set_up.classes, Table(goes_to_one ? MergedClasses : Survivors, depth));
  ASSIGN_OR_RETURN(set_up.tails, Table(Tails, tail_bits));
  Equipment equipment{nullptr, static_cast<u32>(depth),
                      static_cast<u32>(set_up.classes->size() / sizeof(ResidueClass)),
                      static_cast<u32>(tail_bits)};
  Gpu* gpu = device_.AsGpu();
  ASSIGN_OR_RETURN(equipment.sweeper, gpu != nullptr ? MakeGpuSweeper(*gpu, set_up)
                                                     : MakeCpuSweeper(*device_.AsCpu(), set_up));
  return equipment;
}

absl::StatusOr<std::shared_ptr<const ResidentData>> SweepCache::Table(Builder build, int bits) {
  const std::pair key(reinterpret_cast<uintptr_t>(build), bits);
  {
    const absl::MutexLock lock(mutex_);
    if (const auto found = tables_.find(key); found != tables_.end()) return found->second;
  }
  // Building yields, so it holds no lock.
  ASSIGN_OR_RETURN(HostBuffer bytes, build(bits));
  const absl::MutexLock lock(mutex_);
  return tables_.try_emplace(key, std::make_shared<ResidentData>(std::move(bytes))).first->second;
}

}  // namespace quern::collatz
