#pragma once

// The calls of NVIDIA's CUB library, behind an interface that only their own files need nvcc for.
//
// Each returns a cudaError_t, and queues its work on the current context. As in CUB, a call with
// null `scratch` only sets `scratch_bytes` to what it needs.

#include <cstddef>
#include <cstdint>

namespace quern::arrays::cub_calls {

struct TempStorage {
  void* stream;
  void* scratch;
  size_t scratch_bytes;
};

// For uint32_t, uint64_t, float and double.
template <typename T>
int Sum(TempStorage& storage, const T* in, T* out, uint32_t length);

// The rest are for uint32_t and uint64_t.
template <typename T>
int ScanSums(TempStorage& storage, const T* in, T* out, uint32_t length, bool is_exclusive);

template <typename T>
int Select(TempStorage& storage, const T* in, const uint32_t* flags, T* out, uint32_t length,
           uint32_t* selected);

// A stable sort by a range of the keys' bits. One call after another, from the lowest bits up,
// sorts by all of them.
struct SortRound {
  int begin_bit;
  int end_bit;
  // Saves scratch memory the size of the input. The result may then end in the input's buffers.
  bool may_overwrite_input;
  bool has_ended_in_input = false;
};

template <typename Key>
int SortKeys(TempStorage& storage, Key* in, Key* out, uint32_t length, SortRound& round);

template <typename Key, typename Value>
int SortPairs(TempStorage& storage, Key* keys, Key* sorted_keys, Value* values,
              Value* sorted_values, uint32_t length, SortRound& round);

const char* ErrorText(int error);

}  // namespace quern::arrays::cub_calls
