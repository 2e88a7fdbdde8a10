// CUB's reductions, scans and selection, instantiated for the types that cub_calls.h lists.

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "kernels/arrays/gpu/cub_calls.h"

namespace quern::arrays::cub_calls {

template <typename T>
int Sum(TempStorage& storage, const T* in, T* out, uint32_t length) {
  return cub::DeviceReduce::Sum(storage.scratch, storage.scratch_bytes, in, out, length,
                                static_cast<cudaStream_t>(storage.stream));
}

template <typename T>
int ScanSums(TempStorage& storage, const T* in, T* out, uint32_t length, bool is_exclusive) {
  const auto stream = static_cast<cudaStream_t>(storage.stream);
  auto& [unused, scratch, bytes] = storage;
  return is_exclusive ? cub::DeviceScan::ExclusiveSum(scratch, bytes, in, out, length, stream)
                      : cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, length, stream);
}

template <typename T>
int Select(TempStorage& storage, const T* in, const uint32_t* flags, T* out, uint32_t length,
           uint32_t* selected) {
  return cub::DeviceSelect::Flagged(storage.scratch, storage.scratch_bytes, in, flags, out,
                                    selected, length, static_cast<cudaStream_t>(storage.stream));
}

const char* ErrorText(int error) { return cudaGetErrorString(static_cast<cudaError_t>(error)); }

template int Sum(TempStorage&, const uint32_t*, uint32_t*, uint32_t);
template int Sum(TempStorage&, const uint64_t*, uint64_t*, uint32_t);
template int Sum(TempStorage&, const float*, float*, uint32_t);
template int Sum(TempStorage&, const double*, double*, uint32_t);
template int ScanSums(TempStorage&, const uint32_t*, uint32_t*, uint32_t, bool);
template int ScanSums(TempStorage&, const uint64_t*, uint64_t*, uint32_t, bool);
template int Select(TempStorage&, const uint32_t*, const uint32_t*, uint32_t*, uint32_t, uint32_t*);
template int Select(TempStorage&, const uint64_t*, const uint32_t*, uint64_t*, uint32_t, uint32_t*);

}  // namespace quern::arrays::cub_calls
