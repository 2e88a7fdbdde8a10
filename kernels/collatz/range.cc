#include "kernels/collatz/range.h"

#include <bit>
#include <cmath>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "base/big_integer.h"
#include "base/errors.h"
#include "base/status_macros.h"

namespace quern::collatz {

absl::StatusOr<Range> ParseRange(std::string_view start, std::string_view end) {
  ASSIGN_OR_RETURN(const mpz_class first, ParseBigInteger("start", start));
  ASSIGN_OR_RETURN(const mpz_class limit, ParseBigInteger("end", end));
  if (first < 1) return InvalidInput("range", absl::StrCat("start ", Quote(start), " is below 1"));
  if (limit <= first) {
    return InvalidInput("range", absl::StrCat("end ", Quote(end), " is not above start ",
                                              Quote(start), "; a range excludes its end"));
  }
  if (limit > mpz_class(1) << 128) {
    return InvalidInput("range", absl::StrCat("end ", Quote(end), " is above the limit of 2^128"));
  }
  return Range{FromBig(first), FromBig(limit - 1)};
}

Range PartOf(const Range& range, Part part) {
  const auto start = [&](size_t index) {
    return range.first + FromBig(ToBig(range.count()) * index / part.count);
  };
  return {start(part.index), start(part.index + 1) - 1};
}

mpz_class ToBig(i128 value) {
  return value < 0 ? -ToBig(-static_cast<u128>(value)) : ToBig(static_cast<u128>(value));
}

mpz_class ToBig(u128 value) {
  return (mpz_class(static_cast<uint64_t>(value >> 64)) << 64) + static_cast<uint64_t>(value);
}

u128 FromBig(const mpz_class& value) {
  return u128{mpz_getlimbn(value.get_mpz_t(), 1)} << 64 | mpz_getlimbn(value.get_mpz_t(), 0);
}

int BitLength(u128 value) {
  const auto high = static_cast<uint64_t>(value >> 64);
  return high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<uint64_t>(value));
}

double Log2(const mpz_class& value) {
  long exponent = 0;  // NOLINT(google-runtime-int): GMP's type.
  const double mantissa = mpz_get_d_2exp(&exponent, value.get_mpz_t());
  return std::log2(mantissa) + exponent;
}

void Record::Improve(const Record& other) {
  if (other.n == 0) return;
  if (n == 0 || other.value > value || (other.value == value && other.n < n)) *this = other;
}

void Record::Save(ArchiveWriter& archive) const {
  archive.Put(n);
  archive.PutArray(value.get_str());
}

Record Record::Load(ArchiveReader& archive) {
  Record record{archive.Get<u128>()};
  record.value.set_str(archive.GetArray(), 10);
  return record;
}

}  // namespace quern::collatz
