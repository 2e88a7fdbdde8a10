#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "kernels/arrays/gpu/cub_calls.h"

namespace quern::arrays::cub_calls {

template <typename T>
int Sum(Workspace& space, const T* in, T* out, uint32_t length) {
  return cub::DeviceReduce::Sum(space.scratch, space.scratch_bytes, in, out, length,
                                static_cast<cudaStream_t>(space.stream));
}

template <typename T>
int ScanSums(Workspace& space, const T* in, T* out, uint32_t length, bool is_exclusive) {
  const auto stream = static_cast<cudaStream_t>(space.stream);
  auto& [unused, scratch, bytes] = space;
  return is_exclusive ? cub::DeviceScan::ExclusiveSum(scratch, bytes, in, out, length, stream)
                      : cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, length, stream);
}

template <typename T>
int Select(Workspace& space, const T* in, const uint32_t* flags, T* out, uint32_t length,
           uint32_t* selected) {
  return cub::DeviceSelect::Flagged(space.scratch, space.scratch_bytes, in, flags, out, selected,
                                    length, static_cast<cudaStream_t>(space.stream));
}

const char* ErrorText(int error) { return cudaGetErrorString(static_cast<cudaError_t>(error)); }

template int Sum(Workspace&, const uint32_t*, uint32_t*, uint32_t);
template int Sum(Workspace&, const uint64_t*, uint64_t*, uint32_t);
template int Sum(Workspace&, const float*, float*, uint32_t);
template int Sum(Workspace&, const double*, double*, uint32_t);
template int ScanSums(Workspace&, const uint32_t*, uint32_t*, uint32_t, bool);
template int ScanSums(Workspace&, const uint64_t*, uint64_t*, uint32_t, bool);
template int Select(Workspace&, const uint32_t*, const uint32_t*, uint32_t*, uint32_t, uint32_t*);
template int Select(Workspace&, const uint64_t*, const uint32_t*, uint64_t*, uint32_t, uint32_t*);

}  // namespace quern::arrays::cub_calls
