#include "kernels/collatz/verify/filter_cache.h"

#include <algorithm>
#include <cmath>

namespace quern::collatz {
namespace {

constexpr size_t kMaxFilters = 4;

SieveShape ShapeFor(const DeviceInfo& device, int size_bits, bool merges) {
  const int depth = size_bits - PROGRESSION_BITS;
  if (!device.is_accelerator) {
    // Vectors that stay in cache, and that take a small share of the run to build.
    return MakeShape(std::min(depth, 28), std::min(size_bits - 17, 22), merges);
  }
  // Ten vectors of 2^29 bits and the classes of depth 30 stay under 1 GB.
  const bool has_ample_memory = device.memory_bytes >= size_t{8} << 30;
  return MakeShape(std::min(depth, has_ample_memory ? int{MAX_DEPTH} : 28),
                   std::min(size_bits - 11, has_ample_memory ? 29 : 26), merges);
}

}  // namespace

double FilterCache::TableBytes(int size_bits, bool merges) const {
  constexpr double kSurvivingShare = 1.0 / 64;  // Of the residues, at the depths that matter.
  const SieveShape shape = ShapeFor(device_.info(), size_bits, merges);
  return std::ldexp(kSurvivingShare * sizeof(ResidueClass), shape.depth) +
         LookaheadWords(shape) * sizeof(u32);
}

absl::StatusOr<std::shared_ptr<CachedFilter>> FilterCache::Get(int size_bits, bool merges) {
  const SieveShape shape = ShapeFor(device_.info(), size_bits, merges);
  const auto key = [](const SieveShape& of) {
    return std::tie(of.depth, of.lookahead_steps, of.lookahead_vectors, of.merges);
  };
  const auto has_shape = [&](const auto& cached) { return key(cached->shape) == key(shape); };
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = std::ranges::find_if(recent_, has_shape); found != recent_.end()) {
      recent_.splice(recent_.begin(), recent_, found);
      return recent_.front();
    }
    if (recent_.size() == kMaxFilters) recent_.pop_back();
  }

  // Building yields, so it holds no lock, and another task may finish the same filter first.
  Gpu* gpu = device_.AsGpu();
  ASSIGN_OR_RETURN(std::unique_ptr<Filter> filter, gpu != nullptr
                                                       ? MakeGpuFilter(*gpu, shape)
                                                       : MakeCpuFilter(*device_.AsCpu(), shape));
  const SliceSizer initial_sizer(1024.0 * device_.info().compute_units);
  const std::scoped_lock lock(mutex_);
  if (const auto found = std::ranges::find_if(recent_, has_shape); found != recent_.end()) {
    return *found;
  }
  if (recent_.size() == kMaxFilters) recent_.pop_back();
  return recent_.emplace_front(
      std::make_shared<CachedFilter>(shape, std::move(filter), 0, initial_sizer, initial_sizer));
}

}  // namespace quern::collatz
