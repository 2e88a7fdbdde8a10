#include <cub/device/device_radix_sort.cuh>

#include "kernels/arrays/gpu/cub_calls.h"

namespace quern::arrays::cub_calls {

template <typename Key>
int SortKeys(Workspace& space, const Key* in, Key* out, uint32_t length) {
  return cub::DeviceRadixSort::SortKeys(space.scratch, space.scratch_bytes, in, out, length, 0,
                                        8 * sizeof(Key), static_cast<cudaStream_t>(space.stream));
}

template <typename Key, typename Value>
int SortPairs(Workspace& space, const Key* keys, Key* sorted_keys, const Value* values,
              Value* sorted_values, uint32_t length) {
  return cub::DeviceRadixSort::SortPairs(space.scratch, space.scratch_bytes, keys, sorted_keys,
                                         values, sorted_values, length, 0, 8 * sizeof(Key),
                                         static_cast<cudaStream_t>(space.stream));
}

template int SortKeys(Workspace&, const uint32_t*, uint32_t*, uint32_t);
template int SortKeys(Workspace&, const uint64_t*, uint64_t*, uint32_t);
template int SortPairs(Workspace&, const uint32_t*, uint32_t*, const uint32_t*, uint32_t*,
                       uint32_t);
template int SortPairs(Workspace&, const uint32_t*, uint32_t*, const uint64_t*, uint64_t*,
                       uint32_t);
template int SortPairs(Workspace&, const uint64_t*, uint64_t*, const uint32_t*, uint32_t*,
                       uint32_t);
template int SortPairs(Workspace&, const uint64_t*, uint64_t*, const uint64_t*, uint64_t*,
                       uint32_t);

}  // namespace quern::arrays::cub_calls
