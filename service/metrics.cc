#include "service/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <array>
#include <deque>
#include <mutex>

#include "absl/container/flat_hash_map.h"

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
    const std::scoped_lock lock(mutex_);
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
  std::mutex mutex_;
  std::deque<std::string> texts_ ABSL_GUARDED_BY(mutex_);  // What the keys below point to.
  absl::flat_hash_map<Values, Metric*> series_ ABSL_GUARDED_BY(mutex_);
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
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}

Metrics::~Metrics() = default;

std::string Metrics::Scrape(const std::function<void(prometheus::Registry&)>& read_state) const {
  prometheus::Registry now;
  read_state(now);
  const prometheus::TextSerializer text;
  return text.Serialize(state_->registry->Collect()) + text.Serialize(now.Collect());
}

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
