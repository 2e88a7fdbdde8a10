// Integer division that rounds up, and a remainder that is never negative.

#pragma once

#include <concepts>
#include <type_traits>

namespace quern {

template <std::integral T>
constexpr T DivideRoundingUp(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

template <std::integral T>
constexpr T RoundUp(T value, std::type_identity_t<T> multiple) {
  return DivideRoundingUp(value, multiple) * multiple;
}

// The remainder that has the sign of the divisor.
template <std::signed_integral T>
constexpr T Wrap(T value, std::type_identity_t<T> period) {
  return (value % period + period) % period;
}

}  // namespace quern
