// CUB's radix sorts, instantiated for the types that cub_calls.h lists.

#include <cub/device/device_radix_sort.cuh>

#include "kernels/arrays/gpu/cub_calls.h"

namespace quern::arrays::cub_calls {

template <typename Key>
int SortKeys(TempStorage& storage, Key* in, Key* out, uint32_t length, SortRound& round) {
  const auto stream = static_cast<cudaStream_t>(storage.stream);
  if (!round.may_overwrite_input) {
    return cub::DeviceRadixSort::SortKeys(storage.scratch, storage.scratch_bytes, in, out, length,
                                          round.begin_bit, round.end_bit, stream);
  }
  cub::DoubleBuffer<Key> both(in, out);
  const int error = cub::DeviceRadixSort::SortKeys(storage.scratch, storage.scratch_bytes, both,
                                                   length, round.begin_bit, round.end_bit, stream);
  round.has_ended_in_input = both.Current() == in;
  return error;
}

template <typename Key, typename Value>
int SortPairs(TempStorage& storage, Key* keys, Key* sorted_keys, Value* values,
              Value* sorted_values, uint32_t length, SortRound& round) {
  const auto stream = static_cast<cudaStream_t>(storage.stream);
  if (!round.may_overwrite_input) {
    return cub::DeviceRadixSort::SortPairs(storage.scratch, storage.scratch_bytes, keys,
                                           sorted_keys, values, sorted_values, length,
                                           round.begin_bit, round.end_bit, stream);
  }
  cub::DoubleBuffer<Key> both_keys(keys, sorted_keys);
  cub::DoubleBuffer<Value> both_values(values, sorted_values);
  const int error =
      cub::DeviceRadixSort::SortPairs(storage.scratch, storage.scratch_bytes, both_keys,
                                      both_values, length, round.begin_bit, round.end_bit, stream);
  round.has_ended_in_input = both_keys.Current() == keys;
  return error;
}

template int SortKeys(TempStorage&, uint32_t*, uint32_t*, uint32_t, SortRound&);
template int SortKeys(TempStorage&, uint64_t*, uint64_t*, uint32_t, SortRound&);
template int SortPairs(TempStorage&, uint32_t*, uint32_t*, uint32_t*, uint32_t*, uint32_t,
                       SortRound&);
template int SortPairs(TempStorage&, uint32_t*, uint32_t*, uint64_t*, uint64_t*, uint32_t,
                       SortRound&);
template int SortPairs(TempStorage&, uint64_t*, uint64_t*, uint32_t*, uint32_t*, uint32_t,
                       SortRound&);
template int SortPairs(TempStorage&, uint64_t*, uint64_t*, uint64_t*, uint64_t*, uint32_t,
                       SortRound&);

}  // namespace quern::arrays::cub_calls
