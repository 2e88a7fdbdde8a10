#pragma once

#include <gmpxx.h>

#include <string_view>

#include "absl/status/statusor.h"

namespace quern::collatz {

using u128 = unsigned __int128;

// Both ends are included, so that a range can reach 2^128 - 1.
struct Range {
  u128 first;
  u128 last;

  double size() const { return static_cast<double>(last - first) + 1; }
};

// The half-open range [start, end), with 1 <= start < end <= 2^128.
absl::StatusOr<Range> ParseRange(std::string_view start, std::string_view end);

mpz_class ToBig(u128 value);
// The low 128 bits.
u128 FromBig(const mpz_class& value);

int BitLength(u128 value);

}  // namespace quern::collatz
