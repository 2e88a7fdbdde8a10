// Tests the extra launches that a scan makes when a tile gives up waiting for the tiles before it.

#include <numeric>
#include <random>
#include <vector>

#include "backends/testing.h"
#include "kernels/arrays/gpu/gpu_primitives.h"
#include "kernels/testing.h"

namespace quern::arrays {
namespace {

template <typename T>
Array OnHost(int type, const std::vector<T>& elements) {
  return Array::OnHost(type, Unwrap(HostBuffer::CopyOf(elements)));
}

// With no polls, every tile but the first gives up. With one, that depends on timing.
template <typename T>
std::vector<T> Scanned(Gpu& gpu, uint32_t max_polls, const Array& array,
                       const ScanOptions& options) {
  const Array result = Unwrap(GpuPrimitives(gpu, max_polls).Scan(array, options));
  const std::span<const T> elements = Unwrap(result.data->OnHost<T>());
  return {elements.begin(), elements.end()};
}

// Over 32 * 32 tiles of 64-bit elements, and so three levels of aggregates.
size_t LengthFor(const Gpu& gpu) { return gpu.info().has_warp_instructions ? 9'000'001 : 300'001; }

TEST(GpuScan, GivesTheSameBitsHoweverManyLaunchesItTakes) {
  std::mt19937_64 random(1);
  for (Gpu* gpu : TestGpus()) {
    std::vector<double> numbers(LengthFor(*gpu));
    for (double& number : numbers) number = std::uniform_real_distribution()(random);
    const Array array = OnHost(F64, numbers);
    const std::vector<double> patient = Scanned<double>(*gpu, UINT32_MAX, array, {});
    const auto sum = static_cast<double>(std::accumulate(numbers.begin(), numbers.end(), 0.0L));
    EXPECT_NEAR(patient.back(), sum, 1e-13 * sum);
    for (const uint32_t max_polls : {0, 1}) {
      EXPECT_TRUE(Scanned<double>(*gpu, max_polls, array, {}) == patient) << gpu->info().id;
    }
  }
}

TEST(GpuScan, CarriesSegmentsThroughFurtherLaunches) {
  std::mt19937_64 random(2);
  for (Gpu* gpu : TestGpus()) {
    const size_t length = LengthFor(*gpu);
    std::vector<u64> numbers(length), expected(length);
    std::vector<u32> starts(length);
    for (size_t i = 0; i < length; ++i) {
      numbers[i] = random();
      starts[i] = i == 0 || random() % (length / 4) == 0;
      expected[i] = numbers[i] + (starts[i] != 0 ? 0 : expected[i - 1]);
    }
    const Array array = OnHost(U64, numbers), flags = OnHost(U32, starts);
    for (const uint32_t max_polls : {0, 1}) {
      EXPECT_TRUE(Scanned<u64>(*gpu, max_polls, array, {.head_flags = &flags}) == expected)
          << gpu->info().id;
    }
  }
}

}  // namespace
}  // namespace quern::arrays
