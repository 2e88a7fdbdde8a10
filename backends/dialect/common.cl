// The part of the kernel dialect that reads the same in CUDA and OpenCL: special
// instructions and warps.
//
// Every lane of a warp must reach each warp_ function together. NVIDIA devices have instructions
// for them, under OpenCL too. Elsewhere they go through shared memory and barriers, so there a
// block that uses them must be a single warp.

#define UNROLL _Pragma("unroll")
#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(count) PRAGMA(unroll count)
#define NO_UNROLL UNROLL_BY(1)
#define UNUSED
#define WARP_SIZE 32

#if HAS_PTX

// The low word of (high:low) >> (shift % 32).
FUNCTION u32 funnel_right(u32 low, u32 high, u32 shift) {
  u32 result;
  asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(shift));
  return result;
}

// 1 / x to within a bit, for an x far from zero and infinity. Unlike division, it has no branch.
FUNCTION double near_reciprocal(double x) {
  double rough;  // Good to 20 bits, which one step of third order makes 60.
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
  const double miss = fma(-x, rough, 1.0);
  return fma(rough, fma(miss, miss, miss), rough);
}

// Starts to bring the address into the last level of cache, at the cost of no register.
FUNCTION void prefetch_line(GLOBAL const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Devices with tensor cores for doubles can also copy 16 bytes to shared memory with no register.
FUNCTION void copy_in_background(SHARED void* to, GLOBAL const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from)
               : "memory");
}

FUNCTION void await_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

typedef struct {
  u32 lane;
} Warp;

#define DECLARE_WARP(name) const Warp name = {thread_index() % WARP_SIZE}

// Makes each lane's writes to shared memory visible to the others.
FUNCTION void warp_barrier(Warp warp) { asm volatile("bar.warp.sync -1;" ::: "memory"); }

// The `value` of the given lane.
FUNCTION u32 warp_read(Warp warp, u32 value, u32 lane) {
  asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane));
  return value;
}

// The `value` of the lane `distance` below or above; a lane that has none gets its own.
FUNCTION u32 warp_read_below(Warp warp, u32 value, u32 distance) {
  asm volatile("shfl.sync.up.b32 %0, %0, %1, 0, -1;" : "+r"(value) : "r"(distance));
  return value;
}

FUNCTION u32 warp_read_above(Warp warp, u32 value, u32 distance) {
  asm volatile("shfl.sync.down.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(distance));
  return value;
}

// Bit i is lane i's `condition`.
FUNCTION u32 warp_vote(Warp warp, bool condition) {
  u32 votes;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
               : "=r"(votes)
               : "r"((u32)condition));
  return votes;
}

#else

FUNCTION u32 funnel_right(u32 low, u32 high, u32 shift) {
  return (u32)(((u64)high << 32 | low) >> (shift % 32));
}

FUNCTION double near_reciprocal(double x) { return 1 / x; }

FUNCTION void prefetch_line(GLOBAL const void* address) {}

typedef struct {
  u32 lane;
  SHARED u32* values;
} Warp;

#define DECLARE_WARP(name)             \
  SHARED u32 name##_values[WARP_SIZE]; \
  const Warp name = {thread_index(), name##_values}

FUNCTION void warp_barrier(Warp warp) { block_barrier(); }

FUNCTION u32 warp_read(Warp warp, u32 value, u32 lane) {
  warp.values[warp.lane] = value;
  block_barrier();
  value = warp.values[lane % WARP_SIZE];
  block_barrier();
  return value;
}

FUNCTION u32 warp_read_below(Warp warp, u32 value, u32 distance) {
  return warp_read(warp, value, warp.lane >= distance ? warp.lane - distance : warp.lane);
}

FUNCTION u32 warp_read_above(Warp warp, u32 value, u32 distance) {
  const u32 lane = warp.lane + distance;
  return warp_read(warp, value, lane < WARP_SIZE ? lane : warp.lane);
}

FUNCTION u32 warp_vote(Warp warp, bool condition) {
  warp.values[warp.lane] = (u32)condition << warp.lane;
  block_barrier();
  u32 votes = 0;
  UNROLL
  for (u32 lane = 0; lane < WARP_SIZE; ++lane) votes |= warp.values[lane];
  block_barrier();
  return votes;
}

#endif

// The sum of `value` over this lane and those below.
FUNCTION u32 warp_running_sum(Warp warp, u32 value) {
  UNROLL
  for (u32 distance = 1; distance < WARP_SIZE; distance *= 2) {
    const u32 below = warp_read_below(warp, value, distance);
    if (warp.lane >= distance) value += below;
  }
  return value;
}
