#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/device.h"
#include "kernels/demand.h"
#include "kernels/likelihood/alignment.h"
#include "kernels/likelihood/model/model.h"
#include "kernels/likelihood/tree.h"
#include "kernels/slice_pacer.h"
#include "kernels/task.h"

namespace quern::likelihood {

inline constexpr size_t kMaxSiteValues = size_t{1} << 24;

struct Request {
  std::shared_ptr<const Alignment> alignment;
  Model model;
  std::vector<Tree> trees;  // At least one, each with all the alignment's taxa.
  bool include_sites = false;

  absl::Status CheckLimits() const;
};

// Natural logarithms; -infinity for what is impossible, and never NaN.
struct TreeLikelihood {
  double total = 0;
  std::vector<double> sites;
};

// Likelihoods on one device. Must outlive its tasks.
class Engine {
 public:
  explicit Engine(Device& device);

  Demand Estimate(const Request& request) const;

  absl::StatusOr<std::unique_ptr<TaskFor<std::vector<TreeLikelihood>>>> Compute(Request request);

 private:
  Device& device_;
  SlicePacer pacer_;
};

}  // namespace quern::likelihood
