// The part of the kernel dialect that also compiles as C++, so that one definition of a structure
// or a function serves kernels and host code alike. Such a header includes this file and opens its
// namespace only #ifndef KERNEL_DIALECT.

#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): kernels call these without std::.

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>

#define FUNCTION inline
#define COLD_FUNCTION inline
#define GLOBAL
#define SHARED
#define CONSTANT inline constexpr
#define ALIGNED(bytes) alignas(bytes)
#define UNROLL
#define UNUSED [[maybe_unused]]

namespace quern {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i32 = int32_t;
using i64 = int64_t;

using std::max;
using std::min;

inline u32 count_ones(u32 bits) { return std::popcount(bits); }
inline u32 highest_one(u32 bits) { return 31 - std::countl_zero(bits); }
inline u32 count_ones_u64(u64 bits) { return std::popcount(bits); }
inline u32 highest_one_u64(u64 bits) { return 63 - std::countl_zero(bits); }
inline u64 bits_of(double value) { return std::bit_cast<u64>(value); }
inline double double_of(u64 bits) { return std::bit_cast<double>(bits); }

inline u32 bits_of_float(float value) { return std::bit_cast<u32>(value); }
inline float float_of(u32 bits) { return std::bit_cast<float>(bits); }

inline void atomic_max_u32(u32* target, u32 value) {
  const std::atomic_ref shared(*target);
  for (u32 seen = 0; seen < value && !shared.compare_exchange_weak(seen, value);) {
  }
}

inline u32 funnel_right(u32 low, u32 high, u32 shift) {
  return static_cast<u32>((u64{high} << 32 | low) >> (shift % 32));
}

inline double near_reciprocal(double x) { return 1 / x; }

}  // namespace quern
