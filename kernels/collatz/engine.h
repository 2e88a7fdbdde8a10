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
#include "kernels/demand.h"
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

// Depends on the request alone: not on the device, the tables, the parts or the slicing.
struct Verification {
  Record glide_peak;
  std::vector<u128> undecided;  // Ascending.
  // How high the winner had climbed when its walk ended, which a merge may have cut short.
  mpz_class winning_value;

  // Adds the result of another part of the same request.
  absl::Status Merge(const Verification& other, const VerifyRequest& request);

  bool operator==(const Verification& other) const {
    return glide_peak == other.glide_peak && undecided == other.undecided;
  }
};

// Collatz ranges on one device. Must outlive its tasks.
class Engine {
 public:
  explicit Engine(Device& device) : device_(device), filters_(device) {}

  Demand Estimate(const VerifyRequest& request) const;

  // There are no more parts than numbers.
  absl::StatusOr<std::unique_ptr<TaskFor<Verification>>> Verify(const VerifyRequest& request,
                                                                Part part = {});

 private:
  Device& device_;
  FilterCache filters_;
};

}  // namespace quern::collatz
