// Highway's VQSort uses one thread and is not stable. So the threads first distribute the items
// into buckets between sampled splitters, and then each sorts whole buckets. When keys have values,
// each key gets its index appended as low bits, which makes all keys distinct and keeps equal ones
// in order.

#include "kernels/arrays/cpu/sample_sort.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "base/work_context.h"
#include "hwy/contrib/sort/vqsort.h"
#include "kernels/arrays/cpu/chunks.h"

namespace quern::arrays {
namespace {

// Sorting a bucket cannot be interrupted, so there are enough of them to keep each near this long.
constexpr size_t kBucketLength = size_t{1} << 19;
constexpr size_t kMaxBuckets = 2048;

template <typename Item>
constexpr Item kGreatest = std::numeric_limits<Item>::max();

template <typename Item>
class Buckets {
 public:
  // `count` is a power of two.
  Buckets(size_t count, size_t length, auto item_at) {
    constexpr size_t kSamplesEach = 64;
    std::vector<Item> samples(count > 1 ? count * kSamplesEach : 0);
    for (size_t i = 0; i < samples.size(); ++i) samples[i] = item_at(mix64(i) % length);
    std::sort(samples.begin(), samples.end());
    splitters_.resize(count);
    for (size_t i = 1; i < count; ++i) splitters_[i] = samples[i * kSamplesEach];
    // A key that is common enough to be a splitter twice gets a bucket of its own.
    if constexpr (std::is_integral_v<Item>) {
      for (size_t i = count - 1; i > 0; --i) {
        const bool ends_run = i + 1 == count || splitters_[i] + 1 < splitters_[i + 1];
        if (splitters_[i] == splitters_[i - 1] && ends_run && splitters_[i] < kGreatest<Item>) {
          ++splitters_[i];
        }
      }
    }
  }

  bool HoldsOneKey(size_t bucket) const {
    if constexpr (std::is_integral_v<Item>) {
      return splitters_[bucket] ==
             (bucket + 1 < splitters_.size() ? splitters_[bucket + 1] - 1 : kGreatest<Item>);
    }
    return false;
  }

  size_t Of(Item item) const {
    size_t bucket = 0;
    for (size_t step = splitters_.size() / 2; step > 0; step /= 2) {
      bucket += step * !(item < splitters_[bucket + step]);
    }
    return bucket;
  }

 private:
  std::vector<Item> splitters_;  // The smallest item that belongs in each bucket.
};

template <typename Item>
absl::StatusOr<HostBuffer> SortItems(ThreadPool& threads, size_t length, auto item_at) {
  ASSIGN_OR_RETURN(HostBuffer buffer, HostBuffer::Allocate(length * sizeof(Item)));
  Item* const sorted = buffer.As<Item>().data();
  const bool is_worth_splitting = threads.size() > 1 && length > 4 * kChunkLength;
  const size_t count = std::bit_ceil(std::max(is_worth_splitting ? 4 * threads.size() : 1,
                                              std::min(length / kBucketLength, kMaxBuckets)));
  const Buckets<Item> buckets(count, length, item_at);

  const size_t chunks = ChunkCount(length);
  std::vector<u32> places(chunks * count);  // By chunk, then by bucket.
  ForEachChunk(threads, length, [&](Chunk chunk, size_t /*worker*/) {
    std::vector<u32> sizes(count);
    for (size_t i = chunk.first; i < chunk.end; ++i) ++sizes[buckets.Of(item_at(i))];
    std::ranges::copy(sizes, places.begin() + chunk.index * count);
  });
  std::vector<size_t> starts(count + 1);
  for (size_t bucket = 0; bucket < count; ++bucket) {
    Yield();
    size_t& end = starts[bucket + 1] = starts[bucket];
    for (size_t chunk = 0; chunk < chunks; ++chunk) {
      end += std::exchange(places[chunk * count + bucket], end);
    }
  }
  ForEachChunk(threads, length, [&](Chunk chunk, size_t /*worker*/) {
    std::vector<u32> next(&places[chunk.index * count], &places[chunk.index * count] + count);
    for (size_t i = chunk.first; i < chunk.end; ++i) {
      const Item item = item_at(i);
      sorted[next[buckets.Of(item)]++] = item;
    }
  });
  threads.ParallelFor(count, [&](size_t bucket, size_t /*worker*/) {
    if (buckets.HoldsOneKey(bucket)) return;
    hwy::VQSort(sorted + starts[bucket], starts[bucket + 1] - starts[bucket], hwy::SortAscending());
  });
  return buffer;
}

u64 WithIndex(u32 key, size_t index) { return u64{key} << 32 | index; }
hwy::uint128_t WithIndex(u64 key, size_t index) { return {.lo = index, .hi = key}; }
std::pair<u32, size_t> Split(u64 item) { return {item >> 32, static_cast<u32>(item)}; }
std::pair<u64, size_t> Split(hwy::uint128_t item) { return {u64{item.hi}, u64{item.lo}}; }

template <typename Key>
absl::StatusOr<Pairs> SortAs(ThreadPool& threads, const Pairs& pairs) {
  ASSIGN_OR_RETURN(const std::span<const Key> keys, pairs.keys.data->OnHost<Key>());
  if (!pairs.values) {
    ASSIGN_OR_RETURN(HostBuffer sorted,
                     SortItems<Key>(threads, keys.size(), [keys](size_t i) { return keys[i]; }));
    return Pairs{Array::OnHost(pairs.keys.type, std::move(sorted))};
  }

  using Item = decltype(WithIndex(Key(), 0));
  ASSIGN_OR_RETURN(const HostBuffer items, SortItems<Item>(threads, keys.size(), [keys](size_t i) {
                     return WithIndex(keys[i], i);
                   }));
  const int value_type = pairs.values->type;
  ASSIGN_OR_RETURN(const std::span<const char> values, pairs.values->data->OnHost<char>());
  ASSIGN_OR_RETURN(HostBuffer new_keys, HostBuffer::Allocate(keys.size_bytes()));
  ASSIGN_OR_RETURN(HostBuffer new_values, HostBuffer::Allocate(values.size()));
  ForEachChunk(threads, keys.size(), [&](Chunk chunk, size_t /*worker*/) {
    const Item* const in = items.As<Item>().data();
    Key* const out_keys = new_keys.As<Key>().data();
    void* const out_values = new_values.As<char>().data();
    for (size_t i = chunk.first; i < chunk.end; ++i) {
      const auto [key, index] = Split(in[i]);
      out_keys[i] = key;
      store(out_values, value_type, i, load(values.data(), value_type, index));
    }
  });
  return Pairs{Array::OnHost(pairs.keys.type, std::move(new_keys)),
               Array::OnHost(value_type, std::move(new_values))};
}

}  // namespace

absl::StatusOr<Pairs> SampleSort(ThreadPool& threads, const Pairs& pairs) {
  return is_wide(pairs.keys.type) ? SortAs<u64>(threads, pairs) : SortAs<u32>(threads, pairs);
}

}  // namespace quern::arrays
