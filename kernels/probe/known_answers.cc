#include "kernels/probe/known_answers.h"

#include <numeric>
#include <vector>

#include "base/errors.h"
#include "kernels/probe/multiply_add.h"

namespace quern::probe {

absl::Status CheckKnownAnswers(Device& device) {
  constexpr uint32_t kRounds = 7;
  constexpr int64_t kFirstDouble = (int64_t{1} << 52) + 1;  // Needs every bit of a double.
  const size_t count = 2 * kGroupSize * device.info().compute_units;
  std::vector<uint32_t> integers(count);
  std::vector<double> doubles(count);
  std::iota(integers.begin(), integers.end(), 0);
  std::iota(doubles.begin(), doubles.end(), kFirstDouble);
  RETURN_IF_ERROR(Iterate(device, integers, kRounds));
  RETURN_IF_ERROR(Iterate(device, doubles, kRounds));

  for (uint32_t i = 0; i < count; ++i) {
    uint32_t integer = i;
    for (uint32_t round = 0; round < kRounds; ++round) integer = integer * integer + kAddend;
    // x -> kAddend - x is its own inverse, so an odd number of rounds equals one.
    if (integers[i] != integer || doubles[i] != static_cast<double>(kAddend - (kFirstDouble + i))) {
      return WithReason(absl::InternalError("it gave a wrong answer"), Reason::kDeviceFailure);
    }
  }
  return absl::OkStatus();
}

}  // namespace quern::probe
