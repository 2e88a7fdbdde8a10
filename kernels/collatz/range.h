#pragma once

// Ranges of starting numbers, records, and conversions between 128-bit and big integers.

#include <gmpxx.h>

#include <string_view>

#include "absl/status/statusor.h"
#include "base/archive.h"
#include "kernels/task.h"

namespace quern::collatz {

using u128 = unsigned __int128;
using i128 = __int128;

// Both ends are included, so that a range can reach 2^128 - 1.
struct Range {
  u128 first;
  u128 last;

  u128 count() const { return last - first + 1; }
  double size() const { return static_cast<double>(count()); }
};

// The half-open range [start, end), with 1 <= start < end <= 2^128.
absl::StatusOr<Range> ParseRange(std::string_view start, std::string_view end);

// There must be no more parts than numbers.
Range PartOf(const Range& range, Part part);

mpz_class ToBig(u128 value);
mpz_class ToBig(i128 value);
// The low 128 bits of the magnitude.
u128 FromBig(const mpz_class& value);

int BitLength(u128 value);
double Log2(const mpz_class& value);

// The floor of the log2 of the range's count.
inline int SizeBits(const Range& range) { return BitLength(range.count()) - 1; }

// A number and its value of some measure, such as its delay.
struct Record {
  u128 n = 0;  // 0 while there is none.
  mpz_class value;

  // Becomes `other` if that has a higher value, or the same value and a smaller number.
  void Improve(const Record& other);

  void Save(ArchiveWriter& archive) const;
  static Record Load(ArchiveReader& archive);

  bool operator==(const Record&) const = default;
};

}  // namespace quern::collatz
