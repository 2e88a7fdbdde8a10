// The kernel dialect in OpenCL C 1.2. docs/architecture.md describes it; cuda.cu is its twin.
// The host defines HAS_PTX.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

#define KERNEL_DIALECT 1

typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef int i32;
typedef long i64;

#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define CROWDED_KERNEL(threads, blocks) KERNEL(threads)
#define FUNCTION static inline __attribute__((always_inline))
#define COLD_FUNCTION static __attribute__((noinline))
#define GLOBAL __global
#define CONSTANT __constant
#define SHARED __local
#define ALIGNED(bytes) __attribute__((aligned(bytes)))

#define SHARED_MEMORY_PARAMETER , __local uint4* shared_memory

FUNCTION u32 thread_index() { return get_local_id(0); }
FUNCTION u32 block_index() { return get_group_id(0); }
FUNCTION u32 block_row() { return get_group_id(1); }
FUNCTION u32 block_count() { return get_num_groups(0); }
FUNCTION u64 global_index() { return get_global_id(0); }
FUNCTION u64 global_count() { return get_global_size(0); }
FUNCTION void block_barrier() { barrier(CLK_LOCAL_MEM_FENCE); }
FUNCTION void block_barrier_with_memory() { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

FUNCTION u32 shared_address(SHARED const void* place) { return (size_t)place; }

FUNCTION u32 atomic_add_u32(GLOBAL u32* target, u32 value) { return atomic_add(target, value); }
FUNCTION void atomic_max_u32(GLOBAL u32* target, u32 value) { atomic_max(target, value); }
FUNCTION u32 atomic_claim(GLOBAL u32* target, u32 value) {
  return atomic_cmpxchg(target, 0, value);
}
FUNCTION u32 atomic_add_shared(SHARED u32* target, u32 value) { return atomic_add(target, value); }
FUNCTION void atomic_or_shared(SHARED u32* target, u32 bits) { atomic_or(target, bits); }

FUNCTION u32 count_ones(u32 bits) { return popcount(bits); }
FUNCTION u32 highest_one(u32 bits) { return 31 - clz(bits); }
FUNCTION u32 count_ones_u64(u64 bits) { return popcount(bits); }
FUNCTION u32 highest_one_u64(u64 bits) { return 63 - clz(bits); }
FUNCTION u64 bits_of(double value) { return as_ulong(value); }
FUNCTION double double_of(u64 bits) { return as_double(bits); }
FUNCTION u32 bits_of_float(float value) { return as_uint(value); }
FUNCTION float float_of(u32 bits) { return as_float(bits); }

#if HAS_PTX
#define LOGIC3(table, a, b, c)                                                                   \
  ({                                                                                             \
    const u32 a_ = (a), b_ = (b), c_ = (c);                                                      \
    u32 result_;                                                                                 \
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result_) : "r"(a_), "r"(b_), "r"(c_), "n"(table)); \
    result_;                                                                                     \
  })
#else
// The table is a constant, so most of these selections fold away.
FUNCTION u32 logic1(u32 table, u32 c) { return (table & 2 ? c : 0) | (table & 1 ? ~c : 0); }
FUNCTION u32 logic2(u32 table, u32 b, u32 c) {
  return (b & logic1(table >> 2, c)) | (~b & logic1(table, c));
}
FUNCTION u32 logic3(u32 table, u32 a, u32 b, u32 c) {
  return (a & logic2(table >> 4, b, c)) | (~a & logic2(table, b, c));
}
#define LOGIC3(table, a, b, c) logic3(table, a, b, c)
#endif
