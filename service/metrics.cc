#include "service/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <array>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "backends/gpu.h"

namespace quern::service {
namespace {

// Reads the runtime at each scrape, so that calls pay nothing to keep these current.
class RuntimeCollector final : public prometheus::Collectable {
 public:
  explicit RuntimeCollector(const Runtime& runtime) : runtime_(runtime) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    prometheus::Registry now;
    const auto gauge = [&](const char* name, const char* help) -> auto& {
      return prometheus::BuildGauge().Name(name).Help(help).Register(now);
    };
    auto& available =
        gauge("quern_device_available", "1 if the device or back end serves, else 0.");
    auto& queue =
        gauge("quern_queue_length", "Calls that are running on the device or waiting for it.");
    auto& memory =
        gauge("quern_device_memory_used_bytes", "Device memory that calls and handles hold.");
    auto& programs = prometheus::BuildCounter()
                         .Name("quern_program_requests_total")
                         .Help("Requests for compiled programs, by where the program came from.")
                         .Register(now);
    gauge("quern_handles", "Handles of resident data.").Add({}).Set(runtime_.handles().size());

    for (const UnavailableDevice& absent : runtime_.inventory().unavailable) {
      available.Add({{"device", absent.id}});
    }
    for (const auto& device : runtime_.inventory().devices) {
      const std::string& id = device->info().id;
      available.Add({{"device", id}}).Set(1);
      queue.Add({{"device", id}}).Set(runtime_.QueueLength(*device));
      Gpu* gpu = device->AsGpu();
      if (gpu == nullptr) continue;
      memory.Add({{"device", id}}).Set(gpu->bytes_in_use());
      const ProgramCache::Counters& counters = gpu->programs().counters();
      programs.Add({{"device", id}, {"source", "memory"}}).Increment(counters.memory_hits);
      programs.Add({{"device", id}, {"source", "disk"}}).Increment(counters.disk_hits);
      programs.Add({{"device", id}, {"source", "compiler"}}).Increment(counters.compilations);
    }
    return now.Collect();
  }

 private:
  const Runtime& runtime_;
};

}  // namespace

struct Metrics::State {
  std::shared_ptr<RuntimeCollector> collector;
  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  prometheus::Family<prometheus::Counter>& calls =
      prometheus::BuildCounter()
          .Name("quern_calls_total")
          .Help("Finished calls, by method and status code.")
          .Register(*registry);
  prometheus::Family<prometheus::Histogram>& phases =
      prometheus::BuildHistogram()
          .Name("quern_phase_seconds")
          .Help("Time that successful calls spent queued, compiling and computing.")
          .Register(*registry);

  // Finding a series in its family is slow, so each is found once.
  absl::Mutex mutex;
  absl::flat_hash_map<std::pair<std::string, absl::StatusCode>, prometheus::Counter*> call_series;
  absl::flat_hash_map<std::pair<std::string, const Device*>, std::array<prometheus::Histogram*, 3>>
      phase_series;

  std::optional<prometheus::Exposer> exposer;
};

Metrics::Metrics(const Runtime& runtime)
    : state_(std::make_unique<State>(std::make_shared<RuntimeCollector>(runtime))) {}

Metrics::~Metrics() = default;

absl::StatusOr<int> Metrics::Listen(const std::string& address) {
  try {
    prometheus::Exposer& exposer = state_->exposer.emplace(address);
    exposer.RegisterCollectable(state_->registry);
    exposer.RegisterCollectable(state_->collector);
    return exposer.GetListeningPorts().at(0);
  } catch (const std::exception&) {
    return absl::UnavailableError(
        absl::StrCat("cannot serve metrics on ", address, "; is it a HOST:PORT that is free?"));
  }
}

void Metrics::CountCall(std::string_view method, absl::StatusCode code) {
  const absl::MutexLock lock(state_->mutex);
  prometheus::Counter*& counter = state_->call_series[{std::string(method), code}];
  if (counter == nullptr) {
    counter = &state_->calls.Add(
        {{"method", std::string(method)}, {"code", absl::StatusCodeToString(code)}});
  }
  counter->Increment();
}

void Metrics::ObserveTask(std::string_view method, const Device& device, const Timing& timing) {
  const std::array<std::pair<const char*, absl::Duration>, 3> phases = {
      {{"queue", timing.queued}, {"compile", timing.compiling}, {"compute", timing.computing}}};
  const absl::MutexLock lock(state_->mutex);
  auto& series = state_->phase_series[{std::string(method), &device}];
  for (size_t i = 0; i < phases.size(); ++i) {
    if (series[i] == nullptr) {
      series[i] =
          &state_->phases.Add({{"method", std::string(method)},
                               {"device", device.info().id},
                               {"phase", phases[i].first}},
                              prometheus::Histogram::BucketBoundaries{
                                  1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 60, 600});
    }
    series[i]->Observe(absl::ToDoubleSeconds(phases[i].second));
  }
}

}  // namespace quern::service
