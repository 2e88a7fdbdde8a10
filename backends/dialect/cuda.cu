// The kernel dialect in CUDA. docs/architecture.md describes it; opencl.cl is its twin.

#define KERNEL_DIALECT 1
#define HAS_PTX 1

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef int i32;
typedef long long i64;

#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
#define CROWDED_KERNEL(threads, blocks) \
  extern "C" __global__ void __launch_bounds__(threads, blocks)
#define FUNCTION __device__ __forceinline__
#define COLD_FUNCTION static __device__ __noinline__
#define GLOBAL
#define CONSTANT __constant__
#define SHARED
#define ALIGNED(bytes) __align__(bytes)

#define SHARED_MEMORY_PARAMETER
extern __shared__ uint4 shared_memory[];

FUNCTION u32 thread_index() { return threadIdx.x; }
FUNCTION u32 block_index() { return blockIdx.x; }
FUNCTION u32 block_row() { return blockIdx.y; }
FUNCTION u32 block_count() { return gridDim.x; }
FUNCTION u64 global_index() { return (u64)blockIdx.x * blockDim.x + threadIdx.x; }
FUNCTION u64 global_count() { return (u64)gridDim.x * blockDim.x; }
FUNCTION void block_barrier() { __syncthreads(); }
FUNCTION void block_barrier_with_memory() { __syncthreads(); }

FUNCTION u32 shared_address(const void* place) { return __cvta_generic_to_shared(place); }

FUNCTION u32 atomic_add_u32(u32* target, u32 value) { return atomicAdd(target, value); }
FUNCTION void atomic_max_u32(u32* target, u32 value) { atomicMax(target, value); }
FUNCTION u32 atomic_claim(u32* target, u32 value) { return atomicCAS(target, 0, value); }
FUNCTION u32 atomic_add_shared(u32* target, u32 value) { return atomicAdd(target, value); }
FUNCTION void atomic_or_shared(u32* target, u32 bits) { atomicOr(target, bits); }

FUNCTION u32 count_ones(u32 bits) { return __popc(bits); }
FUNCTION u32 highest_one(u32 bits) { return 31 - __clz(bits); }
FUNCTION u32 count_ones_u64(u64 bits) { return __popcll(bits); }
FUNCTION u32 highest_one_u64(u64 bits) { return 63 - __clzll(bits); }
FUNCTION u64 bits_of(double value) { return __double_as_longlong(value); }
FUNCTION double double_of(u64 bits) { return __longlong_as_double(bits); }

FUNCTION u32 bits_of_float(float value) { return __float_as_uint(value); }
FUNCTION float float_of(u32 bits) { return __uint_as_float(bits); }

template <int kTable>
FUNCTION u32 logic3(u32 a, u32 b, u32 c) {
  u32 result;
  asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(a), "r"(b), "r"(c), "n"(kTable));
  return result;
}
#define LOGIC3(table, a, b, c) logic3<(table)>(a, b, c)
