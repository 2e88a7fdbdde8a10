// CUB's radix sorts, instantiated for the types that cub_calls.h lists.

#include <cub/device/device_radix_sort.cuh>

#include "kernels/arrays/gpu/cub_calls.h"

namespace quern::arrays::cub_calls {

template <typename Key>
int SortKeys(TempStorage& storage, const Key* in, Key* out, uint32_t length) {
  return cub::DeviceRadixSort::SortKeys(storage.scratch, storage.scratch_bytes, in, out, length, 0,
                                        8 * sizeof(Key), static_cast<cudaStream_t>(storage.stream));
}

template <typename Key, typename Value>
int SortPairs(TempStorage& storage, const Key* keys, Key* sorted_keys, const Value* values,
              Value* sorted_values, uint32_t length) {
  return cub::DeviceRadixSort::SortPairs(storage.scratch, storage.scratch_bytes, keys, sorted_keys,
                                         values, sorted_values, length, 0, 8 * sizeof(Key),
                                         static_cast<cudaStream_t>(storage.stream));
}

template int SortKeys(TempStorage&, const uint32_t*, uint32_t*, uint32_t);
template int SortKeys(TempStorage&, const uint64_t*, uint64_t*, uint32_t);
template int SortPairs(TempStorage&, const uint32_t*, uint32_t*, const uint32_t*, uint32_t*,
                       uint32_t);
template int SortPairs(TempStorage&, const uint32_t*, uint32_t*, const uint64_t*, uint64_t*,
                       uint32_t);
template int SortPairs(TempStorage&, const uint64_t*, uint64_t*, const uint32_t*, uint32_t*,
                       uint32_t);
template int SortPairs(TempStorage&, const uint64_t*, uint64_t*, const uint64_t*, uint64_t*,
                       uint32_t);

}  // namespace quern::arrays::cub_calls
