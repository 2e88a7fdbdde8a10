#include "service/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <array>
#include <deque>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace quern::service {
namespace {

// A family of series. Finding one in prometheus-cpp is slow, so each is found there only once.
template <typename Metric, size_t kLabels>
class Family {
 public:
  using Values = std::array<std::string_view, kLabels>;

  Family(prometheus::Registry& registry, const char* name, const char* help, Values labels)
      : family_(prometheus::detail::Builder<Metric>().Name(name).Help(help).Register(registry)),
        labels_(labels) {}

  template <typename... Arguments>
  Metric& With(const Values& values, const Arguments&... arguments) {
    const absl::MutexLock lock(mutex_);
    if (const auto found = series_.find(values); found != series_.end()) return *found->second;
    prometheus::Labels labels;
    Values kept;
    for (size_t i = 0; i < kLabels; ++i) {
      labels.emplace(labels_[i], values[i]);
      kept[i] = texts_.emplace_back(values[i]);
    }
    return *(series_[kept] = &family_.Add(labels, arguments...));
  }

 private:
  prometheus::Family<Metric>& family_;
  const Values labels_;
  absl::Mutex mutex_;
  std::deque<std::string> texts_ ABSL_GUARDED_BY(mutex_);  // What the keys below point to.
  absl::flat_hash_map<Values, Metric*> series_ ABSL_GUARDED_BY(mutex_);
};

class StateCollector final : public prometheus::Collectable {
 public:
  explicit StateCollector(std::function<void(prometheus::Registry&)> read)
      : read_(std::move(read)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    prometheus::Registry now;
    read_(now);
    return now.Collect();
  }

 private:
  const std::function<void(prometheus::Registry&)> read_;
};

}  // namespace

struct Metrics::State {
  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  Family<prometheus::Counter, 2> calls{*registry,
                                       "quern_calls_total",
                                       "Finished calls, by method and status code.",
                                       {"method", "code"}};
  Family<prometheus::Counter, 2> jobs{*registry,
                                      "quern_jobs_ended_total",
                                      "Jobs that have ended, by workload and status code.",
                                      {"workload", "code"}};
  Family<prometheus::Counter, 3> work{*registry,
                                      "quern_work_total",
                                      "Work done by calls and jobs, in the workload's own unit.",
                                      {"workload", "unit", "device"}};
  Family<prometheus::Histogram, 3> phases{
      *registry,
      "quern_phase_seconds",
      "Time that successful calls and jobs spent queued, compiling and computing.",
      {"workload", "device", "phase"}};
  const prometheus::Histogram::BucketBoundaries phase_buckets = {
      1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 60, 600, 3600};

  std::shared_ptr<StateCollector> collector;
  std::optional<prometheus::Exposer> exposer;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}

Metrics::~Metrics() = default;

absl::StatusOr<int> Metrics::Listen(const std::string& address,
                                    std::function<void(prometheus::Registry&)> read_state) {
  state_->collector = std::make_shared<StateCollector>(std::move(read_state));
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

void Metrics::StopListening() { state_->exposer.reset(); }

void Metrics::CountCall(std::string_view method, absl::StatusCode code) {
  state_->calls.With({method, absl::StatusCodeToStringView(code)}).Increment();
}

void Metrics::CountJob(std::string_view workload, absl::StatusCode code) {
  state_->jobs.With({workload, absl::StatusCodeToStringView(code)}).Increment();
}

void Metrics::CountWork(std::string_view workload, std::string_view unit, std::string_view device,
                        double units) {
  state_->work.With({workload, unit, device}).Increment(units);
}

void Metrics::ObserveRun(std::string_view workload, const Run::Report& report) {
  for (const auto& [device, timing] : report.shares) {
    for (const auto& [phase, duration] : {std::pair{"queue", timing.queued},
                                          {"compile", timing.compiling},
                                          {"compute", timing.computing}}) {
      state_->phases.With({workload, device->info().id, phase}, state_->phase_buckets)
          .Observe(absl::ToDoubleSeconds(duration));
    }
  }
}

}  // namespace quern::service
