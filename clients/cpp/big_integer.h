// Converts between GMP's integers and the decimal strings in which messages hold large integers.

#pragma once

#include <gmpxx.h>

#include <string>

#include "absl/status/statusor.h"

namespace quern::client {

inline std::string ToDecimal(const mpz_class& value) { return value.get_str(); }

// Fails for a field that is not set.
inline absl::StatusOr<mpz_class> ToBigInteger(const std::string& decimal) {
  mpz_class value;
  // GMP alone would pass over spaces between digits.
  if (decimal.find_first_not_of("-0123456789") != std::string::npos ||
      value.set_str(decimal, 10) != 0) {
    return absl::InvalidArgumentError("\"" + decimal + "\" is not a decimal integer");
  }
  return value;
}

}  // namespace quern::client
