#include "kernels/collatz/scan/sweep_cache.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/arithmetic.h"
#include "base/work_context.h"
#include "kernels/collatz/tables/tables.h"

namespace quern::collatz {
namespace {

// The table of tails (sweep.h). Each number's entry follows from that of the first smaller value on
// its trajectory.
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

absl::StatusOr<HostBuffer> DescentClasses(int depth) {
  return SurvivingClasses(depth, /*merges=*/false);
}

}  // namespace

SweepCache::SweepCache(Device& device)
    : device_(device), sizers_(SWEEP_ALPHA + 1, SliceSizer(8192.0 * device.info().compute_units)) {}

// A merged class ignores the values of its first `depth` steps. That is safe in a range of at least
// 2^(depth + 8) numbers, one of which climbs far higher than any of those values.
int SweepCache::DepthFor(int kind, const Range& range) const {
  // A period is the smallest chunk, so it must fit in a slice.
  int depth = std::min(SizeBits(range) - 8, device_.info().is_accelerator ? 24 : 18);
  // No run of odd steps within the first `depth` may overflow the checksum's 128 bits.
  if (kind == SWEEP_ALPHA) depth = std::min(depth, 126 - BitLength(range.last));
  return std::max(0, depth / 2 * 2);
}

double SweepCache::TableBytes(int kind, const Range& range) const {
  return std::ldexp(sizeof(ResidueClass) / 4.0 + sizeof(u16), std::max(18, DepthFor(kind, range))) +
         kMaxOutliers * sizeof(MeasuredNumber);
}

absl::StatusOr<SweepCache::Entry> SweepCache::Get(int kind, const Range& range) {
  const bool goes_to_one = kind <= SWEEP_DELAY_AND_PEAK;
  const int depth = DepthFor(kind, range);
  const int tail_bits = !goes_to_one ? 1 : depth >= 22 ? 24 : 17;
  // About one number in 2^24 outgrows this many limbs.
  SweepConfig config{kind, std::max(3, DivideRoundingUp(BitLength(range.last) + 24, 32))};
  ASSIGN_OR_RETURN(config.classes, Table(goes_to_one ? MergedClasses : DescentClasses, depth));
  ASSIGN_OR_RETURN(config.tails, Table(Tails, tail_bits));
  Entry entry{nullptr, static_cast<u32>(depth),
              static_cast<u32>(config.classes->size() / sizeof(ResidueClass)),
              static_cast<u32>(tail_bits)};
  Gpu* gpu = device_.AsGpu();
  ASSIGN_OR_RETURN(entry.sweeper, gpu != nullptr ? MakeGpuSweeper(*gpu, config)
                                                 : MakeCpuSweeper(*device_.AsCpu(), config));
  return entry;
}

absl::StatusOr<std::shared_ptr<const ResidentData>> SweepCache::Table(Builder build, int bits) {
  const std::pair key(reinterpret_cast<uintptr_t>(build), bits);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = tables_.find(key); found != tables_.end()) return found->second;
  }
  // Building yields, so it holds no lock.
  ASSIGN_OR_RETURN(HostBuffer bytes, build(bits));
  const std::scoped_lock lock(mutex_);
  return tables_.try_emplace(key, std::make_shared<ResidentData>(std::move(bytes))).first->second;
}

}  // namespace quern::collatz
