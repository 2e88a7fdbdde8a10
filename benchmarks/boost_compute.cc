// A1 to A3 in Boost.Compute, on the same OpenCL device.

#define CL_TARGET_OPENCL_VERSION 120

#include <algorithm>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/iota.hpp>
#include <boost/compute/algorithm/is_sorted.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort_by_key.hpp>
#include <boost/compute/container/vector.hpp>
#include <random>

#include "benchmarks/workloads.h"

namespace quern::benchmarks {
namespace {

namespace compute = boost::compute;

constexpr size_t kLength = size_t{1} << 27;

compute::command_queue QueueOn(const Device& device) {
  const compute::device found = compute::system::find_device(device.info().name);
  return {compute::context(found), found};
}

absl::StatusOr<TimedCall> Sums(Device& device, bool keeps_each) {
  compute::command_queue queue = QueueOn(device);
  const auto terms = std::make_shared<compute::vector<double>>(kLength, 0.5, queue);
  const auto sums = std::make_shared<compute::vector<double>>(keeps_each ? kLength : 1, 0.0, queue);
  const TimedCall call = [=]() mutable {
    if (keeps_each) {
      compute::inclusive_scan(terms->begin(), terms->end(), sums->begin(), queue);
    } else {
      compute::reduce(terms->begin(), terms->end(), sums->begin(), queue);
    }
    queue.finish();
    return absl::OkStatus();
  };
  return call().ok() && (sums->end() - 1).read(queue) == 0.5 * kLength
             ? absl::StatusOr<TimedCall>(call)
             : CheckAnswer(false);
}

// It sorts in place, so each call first copies the unsorted keys, which takes 1% of its time.
absl::StatusOr<TimedCall> Sort(Device& device) {
  using Vector = compute::vector<compute::uint_>;
  compute::command_queue queue = QueueOn(device);
  std::vector<compute::uint_> random(kLength);
  std::ranges::generate(random, std::mt19937(1));
  const auto unsorted = std::make_shared<Vector>(random.begin(), random.end(), queue);
  const auto keys = std::make_shared<Vector>(kLength, 0, queue);
  const auto values = std::make_shared<Vector>(kLength, 0, queue);
  const TimedCall call = [=]() mutable {
    compute::copy(unsorted->begin(), unsorted->end(), keys->begin(), queue);
    compute::sort_by_key(keys->begin(), keys->end(), values->begin(), queue);
    queue.finish();
    return absl::OkStatus();
  };
  return call().ok() && compute::is_sorted(keys->begin(), keys->end(), queue)
             ? absl::StatusOr<TimedCall>(call)
             : CheckAnswer(false);
}

}  // namespace

std::vector<Workload> BoostComputeWorkloads() {
  constexpr auto kScale = Workload::Scale::kAccelerator;
  return {{"A1-boost", kScale, [](Device& device, Cpu&) { return Sums(device, false); }},
          {"A2-boost", kScale, [](Device& device, Cpu&) { return Sums(device, true); }},
          {"A3-boost", kScale, [](Device& device, Cpu&) { return Sort(device); }}};
}

}  // namespace quern::benchmarks
