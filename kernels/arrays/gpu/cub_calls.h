#pragma once

#include <cstddef>
#include <cstdint>

// The calls of CUB that nvcc compiles. Each returns a cudaError_t and queues its work on the
// current context. As in CUB, a call with no scratch memory only says how much it needs.
namespace quern::arrays::cub_calls {

struct Workspace {
  void* stream;
  void* scratch;
  size_t scratch_bytes;
};

// For uint32_t, uint64_t, float and double.
template <typename T>
int Sum(Workspace& space, const T* in, T* out, uint32_t length);

// The rest are for uint32_t and uint64_t.
template <typename T>
int ScanSums(Workspace& space, const T* in, T* out, uint32_t length, bool is_exclusive);

template <typename T>
int Select(Workspace& space, const T* in, const uint32_t* flags, T* out, uint32_t length,
           uint32_t* selected);

template <typename Key>
int SortKeys(Workspace& space, const Key* in, Key* out, uint32_t length);

template <typename Key, typename Value>
int SortPairs(Workspace& space, const Key* keys, Key* sorted_keys, const Value* values,
              Value* sorted_values, uint32_t length);

const char* ErrorText(int error);

}  // namespace quern::arrays::cub_calls
