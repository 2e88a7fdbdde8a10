#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/device.h"
#include "kernels/collatz/exact_glide.h"
#include "kernels/collatz/filter_cache.h"
#include "kernels/collatz/range.h"
#include "kernels/task.h"

namespace quern::collatz {

inline constexpr int64_t kDefaultStepLimit = 100'000;
inline constexpr int64_t kMaxStepLimit = 1'000'000;
inline constexpr size_t kMaxUndecided = 10'000;

struct VerifyRequest {
  Range range;
  Sieve sieve = Sieve::kDescent;
  int64_t step_limit = kDefaultStepLimit;
};

struct Record {
  u128 n = 0;
  mpz_class value;

  bool operator==(const Record&) const = default;
};

// Depends on the request alone: not on the device, the tables or the slicing.
struct Verification {
  Record glide_peak;
  std::vector<u128> undecided;  // Ascending.

  bool operator==(const Verification&) const = default;
};

// Collatz ranges on one device. Must outlive its tasks.
class Engine {
 public:
  explicit Engine(Device& device) : filters_(device) {}

  absl::StatusOr<std::unique_ptr<TaskFor<Verification>>> Verify(const VerifyRequest& request);

 private:
  FilterCache filters_;
};

}  // namespace quern::collatz
