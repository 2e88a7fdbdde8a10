// quern-bench: times each workload on each device. Takes Google Benchmark's flags, such as
// --benchmark_filter=cuda, and any number of --beagle=LIBRARY[:RESOURCE] to time beside Quern.
// docs/performance.md describes the workloads.

#include <benchmark/benchmark.h>

#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "backends/discovery.h"
#include "base/grpc_polling.h"
#include "base/status_macros.h"
#include "benchmarks/workloads.h"

namespace quern::benchmarks {
namespace {

// Keeps one workload's set-up through its repetitions, and frees it before the next one's.
class Runner {
 public:
  explicit Runner(Cpu& host) : host_(host) {}

  void Run(benchmark::State& state, const Workload& workload, Device& device) {
    if (std::exchange(current_, state.name()) != state.name()) {
      call_ = TimedCall();
      call_ = SetUp(workload, device);
    }
    absl::Status status = call_.status();
    while (status.ok() && state.KeepRunning()) status = (*call_)();
    if (status.ok()) return;
    state.SkipWithError(status.ToString());
    has_failed_ = true;
  }

  bool has_failed() const { return has_failed_; }

 private:
  absl::StatusOr<TimedCall> SetUp(const Workload& workload, Device& device) {
    // A few calls let the engine learn how much work fills a slice.
    constexpr int kWarmUpCalls = 3;
    ASSIGN_OR_RETURN(TimedCall call, workload.set_up(device, host_));
    for (int i = 0; i < kWarmUpCalls; ++i) RETURN_IF_ERROR(call());
    return call;
  }

  Cpu& host_;
  std::string current_;
  absl::StatusOr<TimedCall> call_;
  bool has_failed_ = false;
};

bool Suits(Workload::Scale scale, Device& device) {
  if (device.info().is_accelerator) return scale != Workload::Scale::kCpu;
  return device.AsCpu() != nullptr && scale != Workload::Scale::kAccelerator;
}

// Removes the flags, and returns their values.
std::vector<std::string> TakeBeagleFlags(std::vector<char*>& arguments) {
  std::vector<std::string> values;
  std::erase_if(arguments, [&](std::string_view argument) {
    if (!absl::ConsumePrefix(&argument, "--beagle=")) return false;
    values.emplace_back(argument);
    return true;
  });
  return values;
}

int Main(std::vector<char*> arguments) {
  const std::vector<std::string> libraries = TakeBeagleFlags(arguments);
  // Each repetition is one call, so the median is that of calls. The user's own flags come later.
  std::vector<std::string> defaults = {"--benchmark_min_time=1x", "--benchmark_repetitions=21",
                                       "--benchmark_display_aggregates_only",
                                       "--benchmark_time_unit=ms"};
  for (std::string& flag : defaults) arguments.insert(arguments.begin() + 1, flag.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

  const DeviceInventory inventory = DiscoverDevices({.program_folder = UserProgramFolder()});
  Runner runner(*inventory.devices.front()->AsCpu());
  const auto add = [&](const Workload& workload, std::string_view name, Device& device) {
    benchmark::RegisterBenchmark(absl::StrCat(workload.id, "/", name),
                                 [&runner, workload, &device](benchmark::State& state) {
                                   runner.Run(state, workload, device);
                                 });
  };
  for (const auto& device : inventory.devices) {
    const DeviceInfo& info = device->info();
    benchmark::AddCustomContext(info.id, info.name + " (" + info.runtime + ")");
    for (const auto list : {LikelihoodWorkloads, LifeWorkloads, CollatzWorkloads, FormulaWorkloads,
                            ArrayWorkloads, BoostComputeWorkloads}) {
      if (list == BoostComputeWorkloads && !info.id.starts_with("opencl")) continue;
      for (const Workload& workload : list()) {
        if (Suits(workload.scale, *device))
          add(workload, absl::StripSuffix(info.id, ":0"), *device);
      }
    }
  }
  for (size_t i = 0; i < libraries.size(); ++i) {
    const std::string name = i == 0 ? "beagle" : absl::StrCat("beagle:", i);
    const std::pair<std::string, std::string> library = absl::StrSplit(libraries[i], ':');
    benchmark::AddCustomContext(name, libraries[i]);
    int resource = 0;
    if (!library.second.empty() && !absl::SimpleAtoi(library.second, &resource)) {
      std::cerr << "quern-bench: --beagle takes LIBRARY or LIBRARY:NUMBER\n";
      return 2;
    }
    for (const Workload& workload : BeagleWorkloads(library.first, resource)) {
      add(workload, name, *inventory.devices.front());
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return runner.has_failed() ? 1 : 0;
}

}  // namespace
}  // namespace quern::benchmarks

int main(int argc, char** argv) {
  quern::PollOnCallingThreads();
  return quern::benchmarks::Main({argv, argv + argc});
}
