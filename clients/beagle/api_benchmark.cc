// The function that times each resource on a problem of the program's size.

#include <chrono>
#include <numeric>

#include "clients/beagle/instance.h"

namespace quern::beagle {
namespace {

void Succeed(int code) { Require(code >= 0, code); }

// The milliseconds of updating a whole ladder tree and asking for its likelihood. All its
// probabilities are 1, so it cannot underflow.
double TimeLadder(int instance, const Session::Sizes& sizes, bool rescales) {
  const size_t states = sizes.states;
  const std::vector<int> tip_states(sizes.patterns);
  const std::vector<double> tip_partials(sizes.patterns * states, 1), zeros(states);
  std::vector<double> identity(states * states);
  for (size_t state = 0; state < states; ++state) identity[state * (states + 1)] = 1;
  Succeed(beagleSetEigenDecomposition(instance, 0, identity.data(), identity.data(), zeros.data()));
  std::vector<BeagleOperation> operations;
  for (int tip = 0; tip < sizes.tips; ++tip) {
    Succeed(tip < sizes.compact_buffers ? beagleSetTipStates(instance, tip, tip_states.data())
                                        : beagleSetTipPartials(instance, tip, tip_partials.data()));
    if (tip == 0) continue;
    const int node = sizes.tips + tip - 1, below = tip == 1 ? 0 : node - 1;
    operations.push_back(
        {node, rescales ? tip : BEAGLE_OP_NONE, BEAGLE_OP_NONE, below, below, tip, tip});
  }
  std::vector<int> matrices(sizes.matrices);
  std::iota(matrices.begin(), matrices.end(), 0);
  const std::vector<double> lengths(matrices.size(), 0.1);

  constexpr int kRuns = 5;
  auto least = std::chrono::duration<double, std::milli>::max();
  for (int run = 0; run < kRuns; ++run) {
    const auto start = std::chrono::steady_clock::now();
    const int first = 0;
    double sum = 0;
    Succeed(beagleUpdateTransitionMatrices(instance, 0, matrices.data(), nullptr, nullptr,
                                           lengths.data(), sizes.matrices));
    Succeed(beagleUpdatePartials(instance, operations.data(), operations.size(), first));
    Succeed(beagleCalculateRootLogLikelihoods(instance, &operations.back().destinationPartials,
                                              &first, &first, &first, 1, &sum));
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

BeagleBenchmarkedResource Time(int number, const Session::Sizes& sizes, Flags required,
                               bool rescales) {
  const BeagleResource& resource = beagleGetResourceList()->list[number];
  BeagleInstanceDetails details{.implName = ""};
  const int instance =
      beagleCreateInstance(sizes.tips, sizes.partials_buffers, sizes.compact_buffers, sizes.states,
                           sizes.patterns, 1, sizes.matrices, sizes.categories, sizes.tips, &number,
                           1, 0, required & ~BEAGLE_FLAG_EIGEN_COMPLEX, &details);
  double milliseconds = std::numeric_limits<double>::infinity();
  const int code = CatchFailures([&] {
    Succeed(instance);
    milliseconds = TimeLadder(instance, sizes, rescales);
    return BEAGLE_SUCCESS;
  });
  beagleFinalizeInstance(instance);
  return {
      number, resource.name,    resource.description, resource.supportFlags, resource.requiredFlags,
      code,   details.implName, details.flags,        milliseconds};
}

}  // namespace

// The quickest comes first. Ratios are to the first resource that was timed, usually the CPU.
extern "C" BeagleBenchmarkedResourceList* beagleGetBenchmarkedResourceList(
    int tips, int compact_buffers, int states, int patterns, int categories, int* resources,
    int resource_count, Flags /*preferred*/, Flags required, int /*eigensystems*/,
    int /*partitions*/, int /*wants_derivatives*/, Flags benchmark_flags) {
  constexpr Flags kAlwaysRescale = 1 << 1;
  thread_local std::vector<BeagleBenchmarkedResource> timings;
  thread_local BeagleBenchmarkedResourceList list;
  const int code = CatchFailures([&] {
    Require(tips >= 2 && compact_buffers <= tips && resource_count >= 0);
    const Session::Sizes sizes{.tips = tips,
                               .partials_buffers = 2 * tips - 1 - compact_buffers,
                               .compact_buffers = compact_buffers,
                               .states = states,
                               .patterns = patterns,
                               .matrices = 2 * tips - 2,
                               .categories = categories};
    timings.clear();
    for (const int number : SuitableResources(
             std::span(resources, resources == nullptr ? 0 : resource_count), required)) {
      timings.push_back(Time(number, sizes, required, benchmark_flags & kAlwaysRescale));
      timings.back().performanceRatio = timings[0].benchmarkResult / timings.back().benchmarkResult;
    }

    std::ranges::stable_sort(timings, {}, &BeagleBenchmarkedResource::benchmarkResult);
    return BEAGLE_SUCCESS;
  });
  list = {timings.data(), static_cast<int>(timings.size())};
  return code == BEAGLE_SUCCESS ? &list : nullptr;
}

}  // namespace quern::beagle
