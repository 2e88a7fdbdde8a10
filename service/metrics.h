// The Prometheus counters and histograms that calls and jobs add to.

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "service/scheduler/run.h"

namespace prometheus {
class Registry;
}  // namespace prometheus

namespace quern::service {

// No label ever holds a user's text. Thread-safe.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  // In Prometheus's text format. `read_state` adds what costs less to look up than to keep current.
  std::string Scrape(const std::function<void(prometheus::Registry&)>& read_state) const;

  void CountCall(std::string_view method, absl::StatusCode code);
  void CountJob(std::string_view workload, absl::StatusCode code);
  void CountWork(std::string_view workload, std::string_view unit, std::string_view device,
                 double units);
  void ObserveRun(std::string_view workload, const Run::Report& report);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace quern::service
