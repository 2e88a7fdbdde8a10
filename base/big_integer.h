// Parses whole numbers of any size.

#pragma once

#include <gmpxx.h>

#include <string_view>

#include "absl/status/statusor.h"

namespace quern {

// A whole number as people write large ones: sums, differences and products of terms such as
// 1000000, 1_000_000, 1e6, 2.5e3 and 2^71. Refuses results and terms of more than 65,536 bits.
absl::StatusOr<mpz_class> ParseBigInteger(std::string_view subject, std::string_view text);

}  // namespace quern
